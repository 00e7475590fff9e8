// Percent-encoding, with the URL Standard's sets of characters to encode.

const sets = {
  control: /[^ -~]+/g,
  fragment: /[^!-~]+|["<>`]/g,
  query: /[^!-~]+|["#<>]/g,
  specialQuery: /[^!-~]+|["#<>']/g,
  path: /[^!-~]+|["#<>?`{}]/g,
  userinfo: /[^!-~]+|["#<>?`{}/:;=@[\\\]^|]/g,
  form: /[^\w*.\- ]+/g,
};

const escapeBytes = (text) => host.decode(host.encode(text, "utf8"), "hex").toUpperCase().replace(/../g, "%$&");

/** @param {RegExp} set */
const encode = (text, set) => text.replace(set, escapeBytes);

/** Decodes what it can, and leaves a stray percent sign as it is. */
const decode = (text) =>
  text.replace(/(?:%[\da-f]{2})+/gi, (run) => host.decode(host.encode(run.replaceAll("%", ""), "hex"), "utf8"));

module.exports = { sets, encode, decode };
