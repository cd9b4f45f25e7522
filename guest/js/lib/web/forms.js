// FormData as the body of a message.
'use strict';

const { Blob, File } = require('web/blobs');
const FormData = require('web/FormData');

const quote = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

// Returns a Blob whose type names the boundary.
exports.encode = (form) => {
  const boundary = `----formdata-${require('web/crypto').randomUUID()}`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quote(name)}`;
    if (typeof value === 'string') return `${head}\r\n\r\n${value.replace(/\r\n?|\n/g, '\r\n')}\r\n`;
    return [`${head}; filename=${quote(value.name)}\r\nContent-Type: ${value.type || 'application/octet-stream'}\r\n\r\n`, value, '\r\n'];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
};

function* partsOf(bytes, boundary) {
  const [delimiter, blankLine] = [`\r\n--${boundary}`, '\r\n\r\n'].map((text) => native.encode(text));
  let rest = require('io').concat([native.encode('\r\n'), bytes]);
  for (let end, isFirst = true; (end = native.find(rest, delimiter)) >= 0; isFirst = false) {
    const split = native.find(rest.subarray(0, end), blankLine);
    if (!isFirst && split < 0) break;
    if (!isFirst) yield [native.decode(rest.subarray(0, split)), rest.subarray(split + blankLine.length, end)];
    rest = rest.subarray(end + delimiter.length);
  }
  if (native.decode(rest.subarray(0, 2)) !== '--') throw new TypeError('Failed to parse body as FormData.');
}

exports.decode = (bytes, type) => {
  const form = new FormData();
  const boundary = /^multipart\/form-data\b.*\bboundary="?([^";]+)/i.exec(type)?.[1];
  if (/^application\/x-www-form-urlencoded\b/i.test(type)) {
    for (const pair of new (require('web/URLSearchParams'))(native.decode(bytes))) form.append(...pair);
  } else if (boundary) {
    for (const [head, content] of partsOf(bytes, boundary)) {
      const [name, filename] = [/\bname="(.*?)"/i, /\bfilename="(.*?)"/i].map((field) => field.exec(head)?.[1].replace(/%(22|0D|0A)/g, decodeURIComponent));
      form.append(name, filename === undefined ? native.decode(content) : new File([content], filename, { type: /^content-type: *(.*)/im.exec(head)?.[1] }));
    }
  } else {
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  }
  return form;
};
