// Numbers as people type them, and as they should read them.
"use strict";

const squeezed = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

/** Return the number that was typed, or NaN if it could be more than one, or is none. */
function parseNumber(typed, unit = "") {
  if (/\d\p{No}/u.test(typed)) return NaN; // 5² is not 52
  let text = squeezed(typed).replace(/^[−–]/, "-");
  const suffix = squeezed(unit);
  if (suffix && !/^\d/.test(suffix) && text.endsWith(suffix)) {
    text = text.slice(0, -suffix.length).trim();
  }
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) return NaN; // 1,200 is 1200 or 1.2
  if (/^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text)) text = text.replaceAll(",", "");
  text = text.replace(/[,·]/, ".").replace(/^(\d+) ?\+$/, "$1"); // as in a table, 2+ is 2
  return /^[+-]?(\d{1,15}(\.\d*)?|\.\d+)$/.test(text) ? Number(text) : NaN;
}

/** Return a `value` and its `words`. A laboratory's "<5" is read only if the model has a rule. */
function parseMeasurement(typed, { unit, below_limit }) {
  const [, sign = "", rest] = /^\s*([<>≤≥]=?)?(.*)$/s.exec(typed);
  const number = sign && !below_limit ? NaN : parseNumber(rest, unit);
  const halved = below_limit === "half" && /[<≤]/.test(sign);
  const words = `${sign}${number}${unit === "%" ? "" : " "}${unit}`.trim();
  return { value: halved ? number / 2 : number, words };
}

/** As `parseMeasurement`, for 9:30, 09.30, 0930 or 9:30 pm. The value is minutes since midnight. */
function parseTime(typed) {
  const [, hours, minute, half] = /^(\d\d?)[:.h ]?([0-5]\d) ?([ap]m)?$/.exec(squeezed(typed)) ?? [];
  if (half ? hours < 1 || hours > 12 : hours > 23) return { value: NaN };
  const hour = half ? (hours % 12) + (half === "pm" ? 12 : 0) : Number(hours);
  return { value: 60 * hour + Number(minute), words: `${`${hour}`.padStart(2, "0")}:${minute}` };
}

/** Never 0% or 100%, and never rounded across one of `limits`, which the page may name. */
function percent(risk, limits = []) {
  if (risk < 0.001) return "less than 0.1%";
  if (risk > 0.99) return "more than 99%";
  const rounded = (digits) => Number(risk.toFixed(digits + 2));
  const crosses = (digits) => limits.some((limit) => risk >= limit !== rounded(digits) >= limit);
  let digits = risk < 0.01 ? 1 : 0;
  while (digits < 3 && crosses(digits)) digits += 1;
  return `${(100 * rounded(digits)).toFixed(digits)}%`;
}

/** Return the words for a risk among 100 patients, and how many of them to draw. */
function inHundred(risk) {
  if (risk < 0.01) return { words: "Fewer than 1 in 100", drawn: 100 * risk };
  if (risk > 0.99) return { words: "More than 99 in 100", drawn: 100 * risk };
  const drawn = Math.round(100 * risk.toFixed(2));
  return { words: `About ${drawn} in 100`, drawn };
}
