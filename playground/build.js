// Builds the page into dist/. With --serve it then serves that folder to this machine alone.
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { context } from "esbuild";

process.chdir(fileURLToPath(new URL(".", import.meta.url)));

/**
 * Reads one of the project's examples, with the file that should be open at the front.
 * @param {string} title
 * @param {string} folder
 * @param {string} release
 * @param {string} first the end of that file's name
 */
function example(title, folder, release, first) {
  const top = join("../fixtures/examples", folder);
  const files = readdirSync(top, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(top, name)).isFile())
    .sort()
    .sort((a, b) => Number(b.endsWith(first)) - Number(a.endsWith(first)))
    .map((name) => ({ name, text: readFileSync(join(top, name), "utf8") }));
  return { title, files, release };
}

const examples = [
  example("A drop-in removes the GPU runtime", "gpu-incident", "1.7.27", "99-nvidia.toml"),
  example("An Ansible role with a misspelt option", "ansible", "", "defaults/main.yml"),
  example("A sed script that misses on 2.x", "sed-upgrade", "2.2.1", ".sh"),
  example("A registry mirror", "mirror", "2.2.1", "hosts.toml"),
  { title: "Empty: paste a config or a script", files: [{ name: "config.toml", text: "" }], release: "" },
  { title: "Empty: paste a Jinja template", files: [{ name: "config.toml.j2", text: "" }], release: "" },
];

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist");
// With no inlining (-l) the download is smaller.
execFileSync(
  "go",
  ["build", "-trimpath", "-gcflags=all=-l", "-ldflags=-s -w", "-o", "dist/engine", "../cmd/playground"],
  {
    env: { ...process.env, GOOS: "js", GOARCH: "wasm" },
    stdio: "inherit",
  },
);
// The page unpacks the engine itself, so any static host will do. Some hosts would unpack a file called .gz.
writeFileSync("dist/engine.gzip", gzipSync(readFileSync("dist/engine"), { level: 9 }));
rmSync("dist/engine");
copyFileSync("src/index.html", "dist/index.html");

const goRoot = execFileSync("go", ["env", "GOROOT"], { encoding: "utf8" }).trim();
const bundler = await context({
  entryPoints: ["src/main.ts", "src/worker.ts", "src/style.css"],
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
  alias: { "go-runtime": join(goRoot, "lib/wasm/wasm_exec.js") },
  define: { EXAMPLES: JSON.stringify(examples) },
});
await bundler.rebuild();
if (process.argv.includes("--serve")) {
  const { port } = await bundler.serve({ servedir: "dist", host: "127.0.0.1" });
  console.log(`The playground is at http://127.0.0.1:${port}/`);
} else {
  await bundler.dispose();
}
