// A link holds a case as JSON, deflated, in base64url.
import { byId } from "./dom";
import type { Case, File, Results } from "./protocol";

/** A short link can unpack to gigabytes, so reading stops at this many bytes. */
const maxSize = 2 ** 20;
const maxFiles = 100;

async function linkTo(shared: Case): Promise<string> {
  const json = new Blob([JSON.stringify(shared)]);
  if (json.size > maxSize || shared.files.length > maxFiles) {
    throw new Error(`a link holds at most 1 MiB in ${maxFiles} files`);
  }
  const packed = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  return new URL(`#${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`, location.href).href;
}

/** Returns the case in a link's fragment, which a stranger may have written. */
export async function caseIn(fragment: string): Promise<Case> {
  const packed = Uint8Array.from(atob(fragment.replaceAll("-", "+").replaceAll("_", "/")), (byte) =>
    byte.charCodeAt(0),
  );
  let size = 0;
  const limit = new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > maxSize) {
        throw new Error("too large");
      }
      output.enqueue(chunk);
    },
  });
  const json = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limit);
  const { files, release } = await new Response(json).json();
  const isFile = (file?: File) => typeof file?.name === "string" && typeof file.text === "string";
  if (typeof release !== "string" || !files.length || files.length > maxFiles || !files.every(isFile)) {
    throw new Error("not a case");
  }
  return { files: files.map(({ name, text }: File) => ({ name, text })), release };
}

/** Opens the dialog with a link to a case. Its secrets are masked unless the user asks for them. */
export async function offerLink(shared: Case, secrets: Results["secrets"]): Promise<void> {
  const dialog = byId("sharing", HTMLDialogElement);
  const link = byId("link", HTMLInputElement);
  const unmasked = byId("unmasked", HTMLInputElement);
  const copy = byId("copy", HTMLButtonElement);
  const [masked, whole] = await Promise.all([linkTo({ ...shared, files: secrets.files }), linkTo(shared)]);
  const update = () => {
    link.value = unmasked.checked ? whole : masked;
    copy.textContent = "Copy";
  };
  byId("secrets", HTMLElement).hidden = !secrets.places;
  byId("warning", HTMLElement).textContent =
    `This case holds a secret at ${secrets.places?.join(", ")}. ` +
    "Anyone with the link can read the files, so the link has it masked.";
  unmasked.checked = false;
  unmasked.onchange = update;
  copy.onclick = async () => {
    link.select();
    await navigator.clipboard.writeText(link.value);
    copy.textContent = "Copied";
  };
  byId("close", HTMLButtonElement).onclick = () => dialog.close();
  update();
  dialog.showModal();
}
