// A number as its decimal digits, which is how Intl rounds it.

const roundingModes = [
  "ceil",
  "floor",
  "expand",
  "trunc",
  "halfCeil",
  "halfFloor",
  "halfExpand",
  "halfTrunc",
  "halfEven",
];

class Decimal {
  /**
   * @param {string} digits With no zero at either end.
   * @param {number} point How many digits come before the decimal point.
   */
  constructor(negative, digits, point) {
    this.negative = negative;
    this.digits = digits.replace(/0+$/, "");
    this.point = this.digits ? point : 1;
  }

  /** @param {number | bigint | string} value It must be finite. */
  static of(value) {
    const [, sign, whole, fraction = "", exponent = 0] = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(`${value}`);
    const digits = (whole + fraction).replace(/^0+/, "");
    return new Decimal(
      sign === "-" || Object.is(value, -0),
      digits,
      digits.length - fraction.length + Number(exponent),
    );
  }

  times10(power) {
    return new Decimal(this.negative, this.digits, this.point + power);
  }

  /** Keeps some leading digits, which may be none or fewer. */
  round(keep, mode) {
    const { negative, digits, point } = this;
    if (keep >= digits.length || !digits) return this;
    const [kept, rest] = keep < 0 ? ["", `0${digits}`] : [digits.slice(0, keep), digits.slice(keep)];
    const away = {
      ceil: !negative,
      floor: negative,
      expand: true,
      trunc: false,
      even: Number(kept.at(-1) ?? 0) % 2 === 1,
    };
    const up = mode.startsWith("half") && rest !== "5" ? rest > "5" : away[mode.replace("half", "").toLowerCase()];
    const raised = up ? `${BigInt(kept) + 1n}` : kept;
    return new Decimal(negative, raised, point - keep + raised.length);
  }

  get whole() {
    return this.point > 0 ? this.digits.slice(0, this.point).padEnd(this.point, "0") : "0";
  }

  get fraction() {
    return "0".repeat(Math.max(-this.point, 0)) + this.digits.slice(Math.max(this.point, 0));
  }
}

module.exports = { Decimal, roundingModes };
