// The page's state, and what changes it.
import { button, byId, h } from "./dom";
import { Editor } from "./editor";
import { Engine } from "./engine";
import type { Case, File, Finding, Place } from "./protocol";
import { caseIn, offerLink } from "./share";
import * as views from "./views";

/** How long typing must stop before the files are checked, in milliseconds. */
const pause = 150;

const page = {
  example: byId("example", HTMLSelectElement),
  release: byId("release", HTMLSelectElement),
  files: byId("files", HTMLElement),
  name: byId("name", HTMLInputElement),
  remove: byId("remove", HTMLButtonElement),
  views: byId("views", HTMLFieldSetElement),
  status: byId("status", HTMLElement),
  alert: byId("alert", HTMLElement),
  loading: byId("loading", HTMLProgressElement),
  target: byId("target", HTMLSelectElement),
  defaults: byId("defaults", HTMLInputElement),
  goal: byId("goal", HTMLSelectElement),
  query: byId("query", HTMLInputElement),
  result: byId("result", HTMLElement),
};

let shown: File = { name: "config.toml", text: "" };
let current: Case = { files: [shown], release: "" };
/** The cases to choose from: the examples, and after them each case that the user has changed. */
const cases: Case[] = [...EXAMPLES];
let releases: string[] = [];
let findings: Finding[] = [];
/** Counts the changes, so that the result for an older state is dropped. */
let revision = 0;
let isChecking = false;

const engine = new Engine((share) => {
  page.loading.value = share;
});
const editor = new Editor(byId("editor", HTMLElement), {
  onEdit: () => edited(pause),
  hover: (position) => engine.ask("hover", current, { file: current.files.indexOf(shown), position }),
  complete: (position) => engine.ask("complete", current, { file: current.files.indexOf(shown), position }),
});

function warn(message: string): void {
  page.alert.textContent = message;
  page.alert.hidden = message === "";
}

function open(opened: Case): void {
  current = opened;
  findings = [];
  warn("");
  listReleases();
  show(current.files[0]);
  changed();
}

function show(file: File = shown): void {
  shown = file;
  page.name.value = file.name;
  page.remove.disabled = current.files.length === 1;
  editor.show(file);
  markFiles();
}

function markFiles(): void {
  const hadFocus = page.files.contains(document.activeElement);
  const tabs = current.files.map((file) => {
    const isHere = (place: Place) => place.file === file.name;
    const worst = findings.find((each) => isHere(each) || each.lost?.some(isHere));
    const dot = worst ? [h("span", `dot ${worst.severity}`, h("span", "unseen", `, ${worst.severity}`))] : [];
    const tab = button("", () => show(file), file.name.split("/").slice(-2).join("/"), ...dot);
    tab.ariaCurrent = String(file === shown);
    return tab;
  });
  page.files.replaceChildren(...tabs);
  if (hadFocus) {
    tabs[current.files.indexOf(shown)]?.focus();
  }
  editor.mark(shown.name, findings);
}

function goTo(place: Place): void {
  show(current.files.find((file) => file.name === place.file));
  editor.select(place.range);
}

function apply(patched: File[]): void {
  const files = new Map([...current.files, ...patched].map((file) => [file.name, { ...file }]));
  const name = shown.name;
  open({ files: [...files.values()], release: page.goal.value || current.release });
  show(current.files.find((file) => file.name === name));
  edited();
}

function listReleases(): void {
  const names = new Set([...releases, current.release].filter((name) => name !== ""));
  page.release.replaceChildren(new Option("From the files", ""), ...[...names].map((name) => new Option(name)));
  page.release.value = current.release;
}

async function loadReleases(): Promise<void> {
  releases = await engine.ask("releases", current);
  listReleases();
  const series = new Set(releases.map((name) => name.replace(/\.\d+$/, "")));
  const goals = [...series].map(
    (name) =>
      new Option(
        `Migrate to ${name}`,
        releases.find((each) => each.startsWith(`${name}.`)),
      ),
  );
  page.goal.replaceChildren(new Option("Fix the findings", ""), ...goals);
}

/** Adds the case to the list, so that a look at an example loses none of the user's text. */
function edited(delay = 0): void {
  if (!cases.includes(current)) {
    cases.push(current);
    page.example.add(new Option(`Your case ${cases.length - EXAMPLES.length}`, undefined, false, true));
  }
  changed(delay);
}

/** Brings the results up to date after a delay, unless something else changes meanwhile. */
function changed(delay = 0): void {
  const own = ++revision;
  page.result.ariaBusy = "true";
  setTimeout(() => own === revision && !isChecking && refresh(), delay);
}

async function refresh(): Promise<void> {
  isChecking = true;
  const own = revision;
  const outcome = await results().catch((error: Error) => {
    return { status: `Nothing was checked: ${error.message}`, found: [], content: [] };
  });
  isChecking = false;
  if (own !== revision) {
    return refresh();
  }
  findings = outcome.found;
  markFiles();
  page.loading.hidden = true;
  page.status.textContent = outcome.status;
  page.result.replaceChildren(...outcome.content);
  page.result.ariaBusy = "false";
}

async function results(): Promise<{ status: string; found: Finding[]; content: Node[] }> {
  if (releases.length === 0) {
    await loadReleases();
  }
  const check = await engine.ask("check", current, { target: page.target.value });
  const targets = check.targets ?? [];
  page.target.replaceChildren(...targets.map((name) => new Option(name, name, false, name === check.target)));
  showControls();
  const contents: Record<string, () => Node[] | Promise<Node[]>> = {
    findings: () => views.findings(check, goTo),
    config: () => views.config(check, page.defaults.checked),
    lines: () => views.lines(check, goTo),
    keys: async () => views.keys(await engine.ask("search", current, { query: page.query.value })),
    patch: () =>
      engine.ask("propose", current, { to: page.goal.value }).then(
        (patch) => views.patch(patch, apply),
        (error: Error) => [h("p", "", `There is no patch: ${error.message}`)],
      ),
  };
  return { status: views.summary(check), found: check.findings ?? [], content: (await contents[view()]?.()) ?? [] };
}

const view = () => page.views.querySelector<HTMLInputElement>(":checked")?.value ?? "";

function showControls(): void {
  for (const label of document.querySelectorAll<HTMLLabelElement>("[data-views]")) {
    const hasNoChoice = label.control === page.target && page.target.length < 2;
    label.hidden = !label.dataset.views?.includes(view()) || hasNoChoice;
  }
}

function openChosen(): void {
  const index = page.example.selectedIndex;
  const { files, release } = cases[index] ?? current;
  open(index < EXAMPLES.length ? structuredClone({ files, release }) : (cases[index] ?? current));
}

async function openLink(): Promise<void> {
  try {
    open(await caseIn(location.hash.slice(1)));
    edited();
  } catch {
    warn("This link holds no case that can be read. It may have been cut short, or hold more than 1 MiB.");
  }
}

page.example.replaceChildren(...EXAMPLES.map(({ title }) => new Option(title)));
page.example.onchange = openChosen;
page.release.onchange = () => {
  current.release = page.release.value;
  changed();
};
page.name.oninput = () => {
  shown.name = page.name.value.trim().replace(/^\/+/, "");
  edited(pause);
};
byId("add", HTMLButtonElement).onclick = () => {
  const file = { name: shown.name.replace(/[^/]*$/, `new-${current.files.length}.toml`), text: "" };
  current.files.push(file);
  show(file);
  page.name.select();
  edited();
};
page.remove.onclick = () => {
  current.files = current.files.filter((file) => file !== shown);
  show(current.files[0]);
  edited();
};
byId("share", HTMLButtonElement).onclick = async () => {
  const shared = structuredClone(current);
  try {
    await offerLink(shared, await engine.ask("secrets", shared));
  } catch (error) {
    warn(`There is no link: ${(error as Error).message}.`);
  }
};
for (const control of [page.views, page.target, page.defaults, page.goal, page.query]) {
  control.oninput = () => {
    showControls();
    changed();
  };
}
window.onhashchange = openLink;
showControls();
openChosen();
if (location.hash.length > 1) {
  await openLink();
}
