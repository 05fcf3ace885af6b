import { expect, test } from "bun:test";
import { readForm } from "./form-values.ts";

function read(field: object, entry: unknown) {
  const { values, problems } = readForm({ properties: { size: field }, required: ["size"] }, { size: entry });
  return problems[0]?.message ?? values.size;
}

const number = { type: "number" };
const integer = { type: "integer" };
const many = {
  type: "array",
  items: {
    anyOf: [
      { const: "s", title: "Small" },
      { const: "l", title: "Large" },
    ],
  },
};

test.each([
  [integer, "8080 ", 8080],
  [integer, "８０８０", 8080],
  [integer, "٨٠٨٠", 8080],
  [integer, "8\u202f080", 8080],
  [integer, "1,234,567", 1234567],
  [integer, "1.234.567", 1234567],
  [integer, "−5", -5],
  [integer, "0", 0],
  [integer, "2.0", 2],
  [number, "1,5", 1.5],
  [number, "１，５", 1.5],
  [number, "0,125", 0.125],
  [number, "2.125", 2.125],
  [number, ".5", 0.5],
  [number, "1,234.5", 1234.5],
  [number, "1.234,5", 1234.5],
  [number, "1e3", 1000],
  [number, 1.125, 1.125],
  [{ type: "boolean" }, " Yes", true],
  [{ type: "boolean" }, false, false],
  [{ format: "email" }, "ａ＠example.net ", "a@example.net"],
  [{ maxLength: 2 }, "😀😀", "😀😀"],
  [{ type: "integer", enum: [1, 2] }, "2", 2],
  [many, ["l", "s", "l"], ["s", "l"]],
  [many, "Large, small", ["s", "l"]],
  [{ type: "integer", default: 80 }, " ", 80],
])("%j reads %j as %j", (field, entry, value) => {
  expect(read(field, entry)).toEqual(value);
});

test.each([
  [integer, "", "Size is required"],
  [integer, "1.5", "Size must be a whole number"],
  [integer, "1.000", 'Size is ambiguous, as "." can mark thousands or decimals: type 1000'],
  [number, "1,500", 'Size is ambiguous, as "," can mark thousands or decimals: type 1500 or 1.500'],
  [integer, "9007199254740993", "Size has too many digits"],
  [number, "0x10", "Size must be a number"],
  [number, "10²", "Size must be a number"],
  [number, "1 5", "Size must be a number"],
  [number, "1e999", "Size must be a number"],
  [number, { a: 1 }, "Size must be a single value"],
  [{ type: "integer", minimum: 1 }, "0", "Size must be at least 1"],
  [{ type: "number", exclusiveMaximum: 1 }, "1", "Size must be less than 1"],
  [{ minLength: 3 }, "ab", "Size must be at least 3 characters"],
  [{ format: "date" }, "01/02/2030", "Size must be a date, such as 2030-01-31"],
  [{ format: "uri" }, "example.net", "Size must be a full address, such as https://example.net"],
  [{ type: "boolean" }, "maybe", "Size must be yes or no"],
  [many, ["m"], "Size: value not allowed"],
  [{ ...many, maxItems: 1 }, ["s", "l"], "Size allows at most 1 ticked"],
])("%j refuses %j: %s", (field, entry, message) => {
  expect(read(field, entry)).toBe(message);
});

test("an optional field that is left empty is left out, whatever its name", () => {
  expect(readForm({ properties: { constructor: {}, note: {} } }, { note: "" })).toEqual({
    values: {},
    problems: [],
  });
});
