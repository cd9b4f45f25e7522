/* Answering approvals: from the store, or else by asking at the terminal. With neither, the call is rejected. */
#ifndef NC_CLI_APPROVER_H
#define NC_CLI_APPROVER_H

#include "cli/options.h"

/* Returns once it has answered. A caught signal rejects. With --suspend nobody is asked, and a call that
 * `was_pending` stays so if nobody can be. */
void nc_approver_answer(const nc_options *options, nacre_approval *approval, bool was_pending);

#endif
