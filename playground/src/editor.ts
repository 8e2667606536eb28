// The text editor, which is CodeMirror with the engine's findings, hovers and completions.
import type { CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, hoverTooltip } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import type { File, Finding, Position, Range, Results } from "./protocol";
import * as views from "./views";

export interface Services {
  onEdit(): void;
  hover(position: Position): Promise<Results["hover"]>;
  complete(position: Position): Promise<Results["complete"]>;
}

function offsetOf(text: Text, { line, character }: Position): number {
  const { from, to } = text.line(Math.min(line + 1, text.lines));
  return Math.min(from + character, to);
}

function positionOf(text: Text, offset: number): Position {
  const { number, from } = text.lineAt(offset);
  return { line: number - 1, character: offset - from };
}

export class Editor {
  private readonly view: EditorView;
  /** Each file keeps its cursor and its history while another is shown. */
  private readonly states = new WeakMap<File, EditorState>();

  constructor(
    parent: HTMLElement,
    private readonly services: Services,
  ) {
    this.view = new EditorView({ parent });
  }

  /** Shows a file, whose text then follows the typing. */
  show(file: File): void {
    this.view.setState(this.states.get(file) ?? this.stateOf(file));
  }

  select({ start }: Range): void {
    this.view.dispatch({ selection: { anchor: offsetOf(this.view.state.doc, start) }, scrollIntoView: true });
    this.view.focus();
  }

  /** Marks the findings in the file that is shown, and the lines there that they make count for nothing. */
  mark(name: string, findings: Finding[]): void {
    const { doc } = this.view.state;
    const span = ({ start, end }: Range) => ({ from: offsetOf(doc, start), to: offsetOf(doc, end) });
    const marks: Diagnostic[] = [];
    for (const { file, range, rule, severity, message, lost = [] } of findings) {
      const shared = { source: rule, severity: severity === "note" ? ("info" as const) : severity };
      if (file === name) {
        marks.push({ ...span(range), ...shared, message });
      }
      for (const line of lost.filter((each) => each.file === name)) {
        marks.push({ ...span(line.range), ...shared, message: line.message, markClass: "lost" });
      }
    }
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  private stateOf(file: File): EditorState {
    const mode = /\.ya?ml$/.test(file.name) ? yaml : /\.(sh|bash)$|Dockerfile/.test(file.name) ? shell : toml;
    const completion = [{ autocomplete: (context: CompletionContext) => this.complete(context) }];
    return EditorState.create({
      doc: file.text,
      extensions: [
        basicSetup,
        lintGutter(),
        StreamLanguage.define(mode),
        syntaxHighlighting(classHighlighter),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "The file's text" }),
        EditorState.languageData.of(() => completion),
        hoverTooltip(async (view, pos) => {
          const result = await this.services.hover(positionOf(view.state.doc, pos)).catch(() => null);
          const dom = result && views.hover(result);
          return dom && { pos, create: () => ({ dom }) };
        }),
        EditorView.updateListener.of((update) => {
          this.states.set(file, update.state);
          if (update.docChanged) {
            file.text = update.state.doc.toString();
            this.services.onEdit();
          }
        }),
      ],
    });
  }

  private async complete(context: CompletionContext): Promise<CompletionResult | null> {
    if (!context.explicit && !context.matchBefore(/[\w."'[]/)) {
      return null;
    }
    const { doc } = context.state;
    // A case that cannot be checked has its error in the status line already.
    const found = await this.services.complete(positionOf(doc, context.pos)).catch(() => []);
    if (!found[0]) {
      return null;
    }
    const options = found.map(({ label, text, detail, meaning }) => ({ label, apply: text, detail, info: meaning }));
    return { from: offsetOf(doc, found[0].range.start), to: offsetOf(doc, found[0].range.end), options };
  }
}
