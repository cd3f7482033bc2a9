// Adding dismissals and names to the text of a pagekin.toml. All else stays as it was, comments too.

// A string in any of TOML's four forms, a comment, a bare word, or one character.
const TOML_TOKEN =
  /"""(?:\\[^]|[^\\])*?"{3,5}|'''[^]*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*|[\w-]+|[^]/g;
const CONTROL_CHARACTER = /[\x00-\x1f\x7f]/g;

const oneLine = (text) => text.toWellFormed().replace(CONTROL_CHARACTER, " ");
const quoted = (text) => JSON.stringify(oneLine(text));

function unquoted(word) {
  const text = word.replace(/^("""|'''|"|')([^]*)\1$/, "$2");
  const character = (_, hex, other) => other ?? String.fromCodePoint(parseInt(hex.slice(1), 16));
  return word.startsWith('"') ? text.replace(/\\(?:(u\w{4}|U\w{8})|(.))/g, character) : text;
}

/**
 * Each header, key or blank line, as its `tokens`, the `words` among them (strings and bare words), and the
 * `setting` that it is part of. Throws a SyntaxError where the text is not TOML.
 */
function tomlStatements(text) {
  const statements = [];
  let [tokens, depth, table] = [[], 0, null];
  for (const token of text.match(TOML_TOKEN) ?? []) {
    tokens.push(token);
    depth += /^[[{]$/.test(token) - /^[\]}]$/.test(token);
    if (token !== "\n" || depth !== 0) continue;
    const [first] = tokens.filter((one) => /^[^\s#]/.test(one));
    const words = tokens.filter((one) => /^(?:["'][^]|[\w-])/.test(one));
    const isHeader = first === "[";
    if (first && !(words.length > 0 && (isHeader || tokens.includes("=")))) break;
    const key = first && unquoted(words[0]).toLowerCase();
    if (isHeader) table = key;
    statements.push({ tokens, words, isHeader, isTop: !table, setting: first && (table ?? key) });
    tokens = [];
  }
  if (tokens.length > 0) throw new SyntaxError(`it is not TOML from “${shortened(tokens.join("").trim())}”`);
  return statements;
}

/** `entries`: each {id, about}. They go at the head of the `dismiss` list, which must precede every table. */
function addDismissals(statements, entries) {
  const old = statements.find((one) => one.setting === "dismiss" && one.isTop);
  const fresh = entries.filter(({ id }) => !old?.words.map(unquoted).includes(id));
  const lines = fresh.map(({ id, about }) => `  ${quoted(id)}, # ${oneLine(about)}\n`).join("");
  if (!lines) return;
  if (!old) {
    const after = statements.findLastIndex((one) => one.isTop && one.setting);
    statements.splice(after + 1, 0, { tokens: [`dismiss = [\n${lines}]\n`] });
  } else if (old.tokens.includes("[")) {
    const bracket = old.tokens.indexOf("[");
    old.tokens[bracket] = old.tokens[bracket + 1] === "\n" ? `[\n${lines.trimEnd()}` : `[\n${lines}  `;
  } else old.tokens[old.tokens.lastIndexOf(old.words[1])] = `[\n${lines}  ${old.words[1]},\n]`;
}

/** `names`: each [url, name]. They go at the head of `[names]`. Old ones go if `isReplaced(url, name)`. */
function addNames(statements, names, isReplaced) {
  if (names.length === 0) return;
  const pairs = names.map((pair) => pair.map(quoted));
  const isKept = (pair) => !isReplaced(...pair.map(unquoted));
  const old = statements.filter((one) => one.setting === "names");
  for (const one of old.filter(({ isHeader }) => !isHeader)) {
    // `names = {…}` and `names."/url" = …` cannot stand beside a header, so they move under it.
    const moved = one.isTop ? one.words.slice(1) : [];
    while (moved.length > 0) pairs.push(...[moved.splice(0, 2)].filter(isKept));
    if (one.isTop || !isKept(one.words)) one.tokens = [];
  }
  const lines = pairs.map((pair) => `${pair.join(" = ")}\n`);
  const header = old.find((one) => one.isHeader);
  if (header) header.tokens.push(...lines);
  else statements.push({ tokens: ["\n[names]\n", ...lines] });
}

/** The file's new `text`, and the names of the `settings` that the `present` text has. */
function editedToml(present, { dismissals, names, isReplaced }) {
  const statements = tomlStatements(present.trim() && `${present.replace(/\r\n?/g, "\n").trim()}\n`);
  const settings = statements.map((one) => one.setting?.replaceAll("-", "_"));
  addDismissals(statements, dismissals);
  addNames(statements, names, isReplaced);
  const text = statements.flatMap((one) => one.tokens).join("");
  return { settings, text: text.trimStart().replaceAll("\n", present.includes("\r\n") ? "\r\n" : "\n") };
}
