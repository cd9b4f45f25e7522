/* Powers and logarithms that round as Node 20's do, so that a script prints the same last digit. */
#ifndef NC_JS_POWERS_H
#define NC_JS_POWERS_H

#include "js/engine.h"

double nc_exp(double x);
double nc_log(double x);
double nc_log10(double x);
double nc_pow(double x, double y);
JSValue nc_math_hypot(JSContext *ctx, JSValueConst self, int count, JSValueConst *args);

#endif
