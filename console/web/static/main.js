// Shows the page that the address names. Addresses hold only ids that mean nothing by themselves.
import { auditPage } from "./audit.js";
import { builderPage, unfinished } from "./builder.js";
import { casesPage } from "./cases.js";
import { comparePage } from "./compare.js";
import { button, fill, h, latestOnly } from "./dom.js";
import { enrollPage } from "./enroll.js";
import { healthPage } from "./health.js";
import { showKeys } from "./keys.js";
import { leadsPage } from "./leads.js";
import { resultsPage } from "./results.js";
import { searchPage } from "./search.js";
import { caller, identify, lock, may } from "./session.js";
import { verifyPage } from "./verify.js";

// Each page's title, the call that it needs, and what builds it.
const MENU = {
  search: ["Search", "Examination/Search", searchPage],
  build: ["Composite", "Composites/SaveComposite", builderPage],
  cases: ["Cases", "Cases/ListCases", casesPage],
  leads: ["Leads", "Cases/ListLeads", leadsPage],
  enroll: ["Enroll", "Enrollment/Enroll", enrollPage],
  audit: ["Audit", "Audit/ReadAudit", auditPage],
  verify: ["Verify", "Examination/Verify", verifyPage],
  health: ["Health", "Operations/Status", healthPage],
};
const PAGES = {
  ...MENU,
  results: ["Results", "Cases/OpenSearch", resultsPage],
  compare: ["One to one", "Cases/Compare", comparePage],
};

const main = document.querySelector("main");

async function build() {
  main.ariaBusy = "true";
  try {
    await identify();
    const open = (pages) => Object.keys(pages).filter((name) => may(pages[name][1]));
    let [name, ...parts] = location.hash.slice("#/".length).split("/");
    if (!open(PAGES).includes(name)) [name] = open(MENU);
    // So that no key and no press of Back shows a witness a candidate.
    const hasWitness = unfinished.sitting && open(MENU).includes("build");
    if (hasWitness) name = "build";
    showHeader(hasWitness ? [name] : open(MENU), name);
    return [PAGES[name][0], await PAGES[name][2](...parts)];
  } catch (error) {
    return ["Error", h("div.message", {},
      h("h1", {}, "This page cannot be shown"),
      h("p.error", { role: "alert" }, error.message),
      button("Try again", route))];
  }
}

function showHeader(names, current) {
  const { name, role, agency } = caller.user;
  fill(document.querySelector("#caller"), `${name} (${[role, agency].filter(Boolean).join(", ")})`);
  fill(document.querySelector("nav"), names.map((each, at) =>
    h("a", {
      href: `#/${each}`,
      "aria-current": each === current && "page",
      "data-key": at + 1,
      "data-does": `Go to ${MENU[each][0]}`,
    }, MENU[each][0])));
}

const route = latestOnly(build, ([title, page]) => {
  document.title = `${title} - sketchid`;
  fill(main, page).ariaBusy = null;
  const start = page.querySelector("[data-start]") ?? page.querySelector("h1");
  if (start.matches("h1")) start.tabIndex = -1;
  start.focus();
});

document.querySelector("#keys").onclick = showKeys;
document.querySelector("#lock").onclick = lock;
// A file that misses its target must not replace the page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
addEventListener("hashchange", route);
route();
