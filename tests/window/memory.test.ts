// What keeps the web view's memory level while rows come and go. `npm run bench:window -- history` measures it.

import { PROMPT, stageStory } from "../../scripts/demo/story.ts";
import { expect, test } from "../harness/index.ts";
import { openOn, takeTurn, titled } from "./steps.ts";

/** Names each element of the list on which a custom property has another value than on its parent. */
const DECLARING = `const css = [...document.styleSheets].flatMap(({ cssRules }) => [...cssRules]).map((rule) => rule.cssText);
  const list = document.querySelector(".transcript");
  const names = [...new Set([...css, list.innerHTML].join().match(/--[a-z][\\w-]*(?=:)/g))];
  const declaring = [...list.querySelectorAll("*")].flatMap((element) => {
    const [own, inherited] = [element, element.parentElement].map((each) => getComputedStyle(each));
    const declared = names.filter((name) => own.getPropertyValue(name) !== inherited.getPropertyValue(name));
    return declared.map((name) => element.getAttribute("class") + ": " + name);
  });
  return [...new Set(declaring)]`;

test("nothing in a row declares a custom property, for which WebKit would keep styles for ever", async ({
  horon,
  endpoint,
}) => {
  stageStory(horon, endpoint);
  const session = await titled(horon, "Story", { mode: "full" });
  await takeTurn(session, PROMPT);
  const app = await openOn(horon, session);
  await app.find(".row .diff-line[data-kind=added]");
  expect(await app.script(DECLARING)).toEqual([]);

  await app.until(`const folded = document.querySelector(".row [aria-expanded=false]");
    folded?.click();
    return !folded`);
  await app.find(".row .output");
  expect(await app.script(DECLARING)).toEqual([]);

  await app.script("document.querySelector('.row').style.setProperty('--control', '1px')");
  expect(await app.script(DECLARING)).toEqual(["row: --control"]);
});
