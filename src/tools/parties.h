/* Sharing the workers among a server's tenants. */
#ifndef NC_TOOLS_PARTIES_H
#define NC_TOOLS_PARTIES_H

/* Counts the calls that this thread submits from now on as that party's, or with NULL as nobody's. A free worker turns
 * to the party that has the fewest, and a party gets no more than three for each that is left free. */
void nc_workers_act_for(const void *party);

#endif
