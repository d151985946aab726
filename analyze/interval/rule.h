/* Private to the selection: from the names that were asked for to a rule for pairing. */
#pragma once

#include "interval/pairing.h"
#include "interval/selection.h"

/* Fails, with the names that there are, if the trace lacks one that the selector gives. */
bool rule_make(const struct model *model, const struct selector *selector,
	       struct pairing_rule *rule, GError **error);
