export type NumberReading = { value: number } | { problem: string };

const NOT_A_NUMBER: NumberReading = { problem: "must be a number" };

/** Reads a number as people type it: any script's digits, a decimal comma, grouped thousands. */
export function readNumber(typed: string, whole: boolean): NumberReading {
  const text = typed
    .replace(/[\uFF01-\uFF5E]/g, (wide) => wide.normalize("NFKC"))
    .replace(/\p{Nd}/gu, asciiDigit)
    .replace(/[−–ー]/g, "-")
    .replace(/[。٫]/g, ".")
    .replace(/、/g, ",")
    .replace(/\p{Cf}/gu, "")
    .trim();
  const [, sign = "", digits = ""] = /^([+-]?)\s*(.*)$/s.exec(text) ?? [];

  // "1,500" is fifteen hundred to some and one and a half to others. A point counts as a decimal point
  // wherever a fraction is allowed, or 3.141 could not be entered.
  const [, left, mark, right] = /^([1-9]\d{0,2})([.,])(\d{3})$/.exec(digits) ?? [];
  if (mark === "," || (mark === "." && whole)) {
    const other = whole ? "" : ` or ${sign}${left}.${right}`;
    return {
      problem: `is ambiguous, as "${mark}" can mark thousands or decimals: type ${sign}${left}${right}${other}`,
    };
  }

  const plain = withoutGrouping(digits).replace(",", ".");
  if (!/^(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain)) return NOT_A_NUMBER;
  const value = Number(sign + plain);
  return Number.isFinite(value) ? { value } : NOT_A_NUMBER;
}

function withoutGrouping(digits: string): string {
  const [, grouped, mark, fraction = ""] =
    /^([1-9]\d{0,2}([.,\s'’٬])\d{3}(?:\2\d{3})*)([.,]\d+)?$/.exec(digits) ?? [];
  if (!grouped || !mark || fraction.startsWith(mark)) return digits;
  const isDecimalPoint = mark === "." && fraction === "" && grouped.split(".").length === 2;
  return isDecimalPoint ? digits : grouped.replaceAll(mark, "") + fraction;
}

/** Unicode lays out each script's digits from 0 to 9 in a row. */
function asciiDigit(digit: string): string {
  const point = digit.codePointAt(0) ?? 0;
  let first = point;
  while (/\p{Nd}/u.test(String.fromCodePoint(first - 1))) first -= 1;
  return String((point - first) % 10);
}
