'use strict';

exports.performance = require('web/performance');
require('errors').defineAbsent(exports, 'perf_hooks', 'PerformanceObserver createHistogram monitorEventLoopDelay', 'use performance.now() or performance.getEntries()');
