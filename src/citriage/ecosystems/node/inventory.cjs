// Prints the installed packages as JSON, found as Node itself would find them from the given manifests.
const fs = require("fs");
const path = require("path");

const plugAndPlay = process.versions.pnp && require("module").findPnpApi(process.cwd() + "/");
const read = (folder) => JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8").replace(/^\uFEFF/, ""));
const packages = new Map();

function locate(name, from) {
  if (plugAndPlay) return plugAndPlay.resolveToUnqualified(name, from + "/", { considerBuiltins: false });
  const folder = path.join(from, "node_modules", name);
  if (fs.existsSync(folder)) return fs.realpathSync(folder);
  return from === path.dirname(from) ? null : locate(name, path.dirname(from));
}

function visit(name, spec, from, asker) {
  let folder, manifest;
  try {
    folder = locate(name, from);
    manifest = read(folder);
  } catch {
    return; // optional, or meant for another platform
  }
  const fromARegistry = folder.includes("node_modules") && manifest.name === name && !/^(?!catalog:).*[:/]/.test(spec);
  if (!fromARegistry) return;
  const key = `${name}@${manifest.version}`;
  if (packages.has(key)) return packages.get(key).asked_by.push(asker);
  const needs = { ...manifest.peerDependencies, ...manifest.dependencies, ...manifest.optionalDependencies };
  const places = { modules: [name], folders: [`node_modules/${name}/`] };
  packages.set(key, { name, version: manifest.version, ...places, requires: Object.keys(needs), asked_by: [asker] });
  for (const [other, range] of Object.entries(needs)) visit(other, range, folder, name);
}

const [root, ...manifests] = process.argv.slice(2);
for (const file of manifests) {
  const folder = path.dirname(path.join(root, file));
  const own = read(folder);
  const needs = { ...own.dependencies, ...own.devDependencies, ...own.optionalDependencies };
  for (const [name, spec] of Object.entries(needs)) visit(name, spec, folder, file);
}
console.log(JSON.stringify([...packages.values()]));
