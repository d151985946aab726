// Of ten calls, three throw and two return from a handler, which compilers move out of line.
#include <cstdio>
#include <stdexcept>

namespace shop
{
static volatile int sink;

__attribute__((noinline)) void audit(int order)
{
	if (order == 0 || order == 3)
		throw std::range_error("audit");
	sink = order;
}

__attribute__((noinline)) int serve(int order)
{
	if (order % 3 == 1)
		throw std::runtime_error("refused");
	try {
		audit(order);
	} catch (const std::range_error &) {
		return 0;
	}
	return order;
}

__attribute__((noinline)) int serve(const char *order)
{
	return std::puts(order) + sink;
}
} // namespace shop

int main()
{
	int caught = 0;

	for (volatile int order = 0; order < 10; order = order + 1) {
		try {
			shop::serve(order);
		} catch (const std::exception &) {
			caught++;
		}
	}
	std::printf("caught %d\n", caught);
	return shop::serve("closed") < 0;
}
