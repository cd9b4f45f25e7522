'use strict';

module.exports = require('url/params').URLSearchParams;
