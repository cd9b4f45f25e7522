'use strict';

Object.assign(exports, require('npm/web-streams'));
native.defineLazily(exports, 'TextEncoderStream TextDecoderStream CompressionStream DecompressionStream', (name) => require('web/transforms')[name], true);
