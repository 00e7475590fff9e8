// The host of a URL, as the URL Standard parses and writes it. Each function returns null for one that is not valid.

const percent = require("./percent.js");

function ipv4Number(part) {
  if (/^0x[\da-f]*$/i.test(part)) return parseInt(part.slice(2) || "0", 16);
  if (/^0[0-7]*$/.test(part)) return parseInt(part, 8);
  return /^[1-9]\d*$/.test(part) ? Number(part) : NaN;
}

function ipv4(parts) {
  const numbers = parts.map(ipv4Number);
  const last = numbers.pop();
  if (numbers.length > 3 || !numbers.every((n) => n <= 255) || !(last < 256 ** (4 - numbers.length))) return null;
  const address = numbers.reduce((sum, n, i) => sum + n * 256 ** (3 - i), last);
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join(".");
}

function ipv6(text) {
  text = text.replace(/(?<=:)(?:(?:0|[1-9]\d*)\.){3}(?:0|[1-9]\d*)$/, (dotted) => {
    const [a, b, c, d] = dotted.split(".").map(Number);
    return Math.max(a, b, c, d) > 255 ? "!" : `${(a * 256 + b).toString(16)}:${(c * 256 + d).toString(16)}`;
  });
  const [head, tail, ...more] = text.split("::").map((half) => (half ? half.split(":") : []));
  const gap = 8 - head.length - (tail?.length ?? 0);
  if (more.length > 0 || (tail ? gap < 1 : gap !== 0)) return null;
  const groups = [...head, ...Array(gap).fill("0"), ...(tail ?? [])];
  if (!groups.every((group) => /^[\da-f]{1,4}$/i.test(group))) return null;
  const full = groups.map((group) => parseInt(group, 16).toString(16)).join(":");
  const [zeros] = [...full.matchAll(/(?:^|:)0(?::0)+(?::|$)/g)].sort(
    (a, b) => b[0].split("0").length - a[0].split("0").length,
  );
  return `[${zeros ? `${full.slice(0, zeros.index)}::${full.slice(zeros.index + zeros[0].length)}` : full}]`;
}

/** @param {boolean} special Whether the scheme is one whose hosts are domains, such as http. */
module.exports = function parseHost(text, special) {
  if (text.startsWith("[")) return text.endsWith("]") ? ipv6(text.slice(1, -1)) : null;
  if (!special) return /[\0 #/:<>?@[\\\]^|]/.test(text) ? null : percent.encode(text, percent.sets.control);
  const decoded = percent.decode(text);
  const domain = /[^\0-\x7f]|xn--/i.test(decoded) ? host.domainToASCII(decoded) : decoded.toLowerCase();
  if (domain === "" || /[^!-~]|[#%/:<>?@[\\\]^|]/.test(domain)) return null;
  const labels = domain.replace(/\.$/, "").split(".");
  return /^(\d+|0x[\da-f]*)$/.test(labels.at(-1)) ? ipv4(labels) : domain;
};
