// A person at a page. They act only by real input events, with a mouse or on a phone with a finger,
// and see only what the page shows or draws.
"use strict";

const assert = require("assert").strict;
const { pathToFileURL } = require("url");
const { pageOf } = require("./cpftrace");

const PATIENCE_MS = 30000;
const REST_MS = 200; // a finger that lifts sooner flings, and the next tap only stops that
const NS = { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };
const DURATION = /([−+]?)(\d+)(?:\.(\d+))? (ns|µs|ms|s)\b/g;

// Runs in the page before its script: keeps the texts of each canvas's latest picture, and errors.
function watchPage() {
  const context = CanvasRenderingContext2D.prototype;
  const { scale, fillText } = context;
  context.scale = function (...values) {
    this.canvas.texts = [];
    scale.apply(this, values);
  };
  context.fillText = function (text, x, y) {
    this.canvas.texts.push({ text, x, y, width: this.measureText(text).width });
    fillText.call(this, text, x, y);
  };
  window.faults = [];
  window.addEventListener("error", (event) => window.faults.push(event.message));
  window.addEventListener("securitypolicyviolation", (event) => (
    window.faults.push(`${event.violatedDirective} ${event.blockedURI}`)));
}

// Asserts that the durations in a text are these nanoseconds, rounded to the digits shown.
function assertDurations(text, ...wanted) {
  const found = [...text.matchAll(DURATION)];
  assert.equal(found.length, wanted.length, `the durations in "${text}"`);
  found.forEach(([, sign, whole, decimals = "", unit], i) => {
    const step = NS[unit] / 10 ** decimals.length;
    const ns = Number(whole + decimals) * step * (sign === "−" ? -1 : 1);
    assert.ok(Math.abs(ns - wanted[i]) <= step / 2 + 1, `"${text}" for ${wanted.join(", ")} ns`);
  });
}

function assertHas(text, some) {
  assert.ok(text.includes(some), `"${some}" is not in "${text}"`);
}

class Reader {
  static async at(browser, screen) {
    const reader = Object.assign(new Reader(), screen, { page: await browser.newPage() });
    await reader.page.setViewport({ width: screen.width, height: screen.height });
    await reader.page.evaluateOnNewDocument(watchPage);
    reader.page.on("pageerror", (error) => reader.errors.push(String(error)));
    reader.page.on("console", (message) => reader.errors.push(message.text()));
    return Object.assign(reader, { errors: [], loads: 0 });
  }

  // A new query string forces a load, which a change of the fragment alone would not.
  async openFile(file, fragment = "") {
    await this.assertNoErrors();
    await this.page.goto(`${pathToFileURL(file)}?${this.loads++}${fragment}`,
      { timeout: PATIENCE_MS });
    assertHas(await this.text("footer"), "Made by cpftrace");
  }

  open(words, fragment) {
    return this.openFile(pageOf(words), fragment);
  }

  async assertNoErrors() {
    const faults = await this.page.evaluate(() => (window.faults || []).splice(0));
    assert.deepEqual([...this.errors.splice(0), ...faults], []);
  }

  see(look, ...values) {
    return this.page.evaluate(look, ...values);
  }

  texts(selector) {
    return this.see((it) => [...document.querySelectorAll(it)].filter((node) => (
      node.getClientRects().length)).map((node) => node.textContent), selector);
  }

  async text(selector) {
    return (await this.texts(selector)).join("\n");
  }

  tip() {
    return this.texts("#tip div");
  }

  // The cells of the rows that a table shows.
  rows(id) {
    return this.see((it) => [...document.querySelectorAll(`#${it} tbody tr`)].map((row) => (
      [...row.cells].map((cell) => cell.textContent))), id);
  }

  async figures() {
    const [names, values] = [await this.texts(".figures dt"), await this.texts(".figures dd")];
    return Object.fromEntries(names.map((name, i) => [name, values[i]]));
  }

  // The texts on a timeline, each {text, x, y, width}.
  drawn(id = "lanes") {
    return this.see((it) => document.getElementById(it).texts, id);
  }

  focus() {
    return this.see(() => document.activeElement.id);
  }

  // The page answers some input in a later task, so this waits until a text holds `some`.
  async expect(selector, some) {
    const end = Date.now() + PATIENCE_MS;
    let text;
    do text = await this.text(selector);
    while (!text.includes(some) && Date.now() < end);
    assertHas(text, some);
  }

  // Scrolls a point of an element to the middle of the window, and gives it. `x` and `y` are
  // fractions of its box, or pixels if over 1. `label` chooses among the selector's elements.
  async place(selector, { x = 0.5, y = 0.5, label } = {}) {
    const point = await this.see(async (it, across, down, text) => {
      const node = [...document.querySelectorAll(it)].find((one) => (
        one.getClientRects().length && (!text || one.textContent === text)));
      const at = (box) => [box.left + (across > 1 ? across : across * box.width),
        box.top + (down > 1 ? down : down * box.height)].map(Math.round);
      if (!node) return null;
      // The page may still move from an earlier step, so this goes on until the point stays.
      let [before, now] = [null, at(node.getBoundingClientRect())];
      for (let tries = 0; tries < 20 && String(before) !== String(now); tries += 1) {
        window.scrollBy(0, now[1] - window.innerHeight / 2);
        await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
        [before, now] = [now, at(node.getBoundingClientRect())];
      }
      return now;
    }, selector, x, y, label);
    assert.ok(point, `the page shows no ${selector} ${label || ""}`);
    return point;
  }

  // Does something, and waits until the page has had the event that ends it.
  async until(type, act) {
    await this.see((it, ms) => {
      window.handled = new Promise((done) => {
        window.addEventListener(it, () => setTimeout(done, 0, true), { once: true, capture: true });
        setTimeout(done, ms, false);
      });
    }, type, PATIENCE_MS);
    await act();
    assert.ok(await this.see(() => window.handled), `no ${type} came`);
  }

  async press(selector, where) {
    const point = await this.place(selector, where);
    await this.until("click", () => (
      this.touch ? this.page.touchscreen.tap(...point) : this.page.mouse.click(...point)));
  }

  // Asks for the details of a point: by a tap, or by hovering.
  async point(selector, where) {
    if (this.touch) {
      await this.press(selector, where);
    } else {
      const [x, y] = await this.place(selector, where);
      await this.page.mouse.move(x, y - 1);
      await this.until("pointermove", () => this.page.mouse.move(x, y));
    }
    return this.tip();
  }

  // The details of the block that has this label on a timeline.
  async pointAtLabel(label, id = "lanes") {
    const texts = await this.drawn(id);
    const it = texts.find(({ text }) => text === label);
    assert.ok(it, `"${label}" is not among ${texts.map(({ text }) => text)}`);
    return this.point(`#${id}`, { x: it.x + it.width / 2, y: it.y });
  }

  async drag(selector, pixels) {
    const [x, y] = await this.place(selector, { x: 0.4 });
    const { mouse, touchscreen } = this.page;
    await this.until("pointerup", async () => {
      await (this.touch ? touchscreen.touchStart(x, y) : mouse.move(x, y).then(() => mouse.down()));
      for (const to of [x + pixels / 2, x + pixels]) {
        await (this.touch ? touchscreen.touchMove(to, y) : mouse.move(to, y));
      }
      await new Promise((done) => setTimeout(done, REST_MS));
      await (this.touch ? touchscreen.touchEnd() : mouse.up());
    });
  }

  async keys(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  // Presses Tab until a control has the focus, which shows that the keyboard reaches it.
  async tabTo(id) {
    for (let i = 0; i < 12 && await this.focus() !== id; i++) await this.keys("Tab");
    assert.equal(await this.focus(), id);
  }

  async type(selector, text) {
    await this.press(selector);
    await this.page.keyboard.type(text);
  }
}

module.exports = { Reader, assertDurations, assertHas };
