// Each function turns one of the engine's results into elements.
import { button, count, h, prose } from "./dom";
import type { Card, File, Finding, Place, Results } from "./protocol";

type Check = Results["check"];
type GoTo = (place: Place) => void;

/** More rows than this would make typing slow, and nobody reads them. */
const mostRows = 300;

function rows<Item>(items: Item[], row: (item: Item) => HTMLElement): HTMLElement {
  const more = items.length > mostRows ? [h("li", "muted", `and ${items.length - mostRows} more`)] : [];
  return h("ul", "rows", ...items.slice(0, mostRows).map(row), ...more);
}

function link(place: Place, goTo: GoTo): Node | string {
  const short = place.file.replace(/^etc\/containerd\//, "");
  return place.file ? button("link", () => goTo(place), `${short}:${place.range.start.line + 1}`) : "built in";
}

export function summary(check: Check): string {
  const counts = (["error", "warning", "note"] as const)
    .map((severity) => ({ severity, number: check.findings?.filter((each) => each.severity === severity).length ?? 0 }))
    .filter(({ number }) => number > 0)
    .map(({ severity, number }) => count(number, severity));
  if (!check.target) {
    return counts.join(", ") || "These files hold no containerd configuration yet.";
  }
  const many = (check.targets?.length ?? 0) > 1;
  return `${counts.join(", ") || "No findings"} ${many ? `in ${check.targets?.length} targets` : `on containerd ${check.release}`}`;
}

export function findings(check: Check, goTo: GoTo): Node[] {
  const row = (finding: Finding) =>
    h(
      "li",
      `finding ${finding.severity}`,
      h("p", "", h("strong", "", finding.severity), " ", h("code", "", finding.rule), " ", link(finding, goTo)),
      h("p", "", ...prose(finding.message)),
      rows(finding.related ?? [], (related) => h("li", "", link(related, goTo), " ", related.message)),
      h("p", "muted", ...prose(finding.help)),
    );
  return [rows(check.findings ?? [], row), rows(check.notices ?? [], (notice) => h("li", "muted", ...prose(notice)))];
}

export function config(check: Check, showsDefaults: boolean): Node[] {
  if (!check.config) {
    return check.target ? [h("p", "", "containerd cannot load these files. The findings say why.")] : [];
  }
  const isWritten = (line: string) => line !== "" && !line.startsWith("[") && !line.endsWith("  # default");
  const tables = check.config.split("\n\n").map((table) => table.split("\n"));
  const written = tables
    .filter((table) => table.some(isWritten))
    .map((table) => table.filter((line) => line.startsWith("[") || isWritten(line)).join("\n"));
  return [h("pre", "", showsDefaults ? check.config : written.join("\n\n") || "Every value is a default.")];
}

export function lines(check: Check, goTo: GoTo): Node[] {
  return [
    rows(check.lines ?? [], (line) =>
      h(
        "li",
        `finding ${line.inEffect ? "good" : "error"}`,
        h("p", "", link(line, goTo), " ", h("code", "", line.text)),
        h("p", "muted", line.fate),
      ),
    ),
  ];
}

export function patch(result: Results["propose"], apply: (files: File[]) => void): Node[] {
  const account = h("pre", "muted", result.account?.join("\n") ?? "");
  const { files } = result;
  if (!files) {
    return [h("p", "", "There is nothing that a patch can safely change."), account];
  }
  const styles: Record<string, string> = { "+": "added", "-": "removed", "@": "muted" };
  const diff = result.diff.split("\n").map((line) => h("span", styles[line.charAt(0)] ?? "", `${line}\n`));
  return [button("", () => apply(files), "Apply to the files"), account, h("pre", "", ...diff)];
}

function card({ name, meaning, facts }: Card, ...more: Node[]): HTMLElement {
  const terms = facts.flatMap(({ label, text }) => [
    ...(label ? [h("dt", "", label)] : []),
    h("dd", "", ...prose(text)),
  ]);
  return h("div", "card", h("code", "name", name), h("p", "", ...prose(meaning)), ...more, h("dl", "", ...terms));
}

export function keys({ cards = [], total }: Results["search"]): Node[] {
  const shown = cards.length < total ? `The first ${cards.length} of ${total} keys` : count(total, "key");
  return [h("p", "muted", shown), ...cards.map((each) => card(each))];
}

export function hover(result: Results["hover"]): HTMLElement | null {
  const states = (result.states ?? []).map(({ where, key, fate, value }) =>
    h("p", "", h("strong", "", `On ${where}: `), `${fate}. The node's ${key} is ${value}.`),
  );
  const facts = result.card?.facts.filter(({ label }) => label) ?? [];
  return result.card ? card({ ...result.card, facts }, ...states) : (states[0] ?? null);
}
