/* What `record` and `run` do with a request. */
#pragma once

#include "cmd/record/request.h"

/*
 * Records, saves, undoes every change and destroys the features. Returns the exit status of
 * `record`, having said any error; `saved` tells whether plan.output is there to report on.
 */
int record(struct request *request, bool *saved);
