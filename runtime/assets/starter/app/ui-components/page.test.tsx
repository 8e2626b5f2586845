import { readFileSync } from "node:fs";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import Components from "@/app/ui-components/page";

test("the page has a card for each installed component, and no other", () => {
  const rows = readFileSync("ai-docs/components/registry.md", "utf8")
    .split("\n")
    .map((line) => line.split("|").map((cell) => cell.trim()));
  const installed = rows.filter((cells) => cells.includes("installed")).map((cells) => cells[1]);
  const cards = renderToStaticMarkup(<Components />).matchAll(/<section class="sample" aria-label="([^"]+)"/g);
  expect([...cards].map((card) => card[1]).sort()).toEqual(installed.sort());
});
