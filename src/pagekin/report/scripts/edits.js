// Dismissing and renaming. The browser keeps these edits until a new run has them from pagekin.toml.

const LONGEST_NAME = 80; // letters: a judgement, of about a line

const dismissed = new Set(); // ids of findings, causes and missing links
let areEditsKept = true;

for (const group of [...topicsAndNone, ...levelGroups]) group.givenLabel = group.label;
const renamedTopics = () => topics.filter((topic) => topic.label !== topic.givenLabel);

/** A name goes with one of the topic's pages, which outlasts the topic's number. */
const namesake = (topic) => pages[topic.typical[0]] ?? namedPages.find((page) => page.topic === topic);

const newNames = () => renamedTopics().map((topic) => [namesake(topic).url, topic.label]);

/** A broader or finer group with a topic's name is that topic, and is renamed with it. */
function setLabel(topic, label) {
  for (const group of [topic, ...levelGroups]) if (group.givenLabel === topic.givenLabel) group.label = label;
}

/** Take up the kept edits, but for those that this run has already made. */
function loadEdits() {
  const kept = { dismissed: [], names: [], ...recall("localStorage") };
  const ids = new Set(kept.dismissed);
  dismissed.clear();
  for (const row of [...findings, ...missingLinks])
    for (const id of [row.id, row.cause]) if (ids.has(id)) dismissed.add(id);
  for (const topic of renamedTopics()) setLabel(topic, topic.givenLabel);
  for (const [url, name] of kept.names)
    if (pageByUrl.get(url)?.cluster != null) setLabel(pageByUrl.get(url).topic, name);
}

function saveEdits() {
  areEditsKept = store("localStorage", { dismissed: [...dismissed], names: newNames() });
}

/** The id by which a finding or missing link is dismissed, if it is. */
const dismissalOf = (row) => (dismissed.has(row.cause) ? row.cause : dismissed.has(row.id) ? row.id : null);
const stillOpen = (rows) => rows.filter((row) => !dismissalOf(row));
const inSight = (rows) => rows.filter((row) => !dismissalOf(row) || place.inSight.includes(dismissalOf(row)));

/** A button that dismisses `id`, or undoes that. `subject` tells it from the others to a screen reader. */
function dismissButton(id, subject, words = "Dismiss") {
  if (!id) return null; // the missing links of a run in format 1 have none

  function onclick() {
    if (!dismissed.delete(id)) dismissed.add(id);
    place.inSight.push(id);
    saveEdits();
    redraw();
  }
  const label = dismissed.has(id) ? "Undo" : words;
  return el("button.small.on-screen", { onclick, "aria-label": `${label}: ${subject}` }, label);
}

function rename(topic, name) {
  setLabel(topic, name.trim() || topic.givenLabel);
  saveEdits();
  redraw();
}

/** A button that gives way to a form for a topic's name. */
function renameButton(topic) {
  if (topic === NO_TOPIC || !namesake(topic)) return null;
  const button = el(
    "button.small.on-screen",
    { onclick: open, "aria-label": `Rename ${topic.label}` },
    "Rename",
  );

  function open() {
    const limits = { placeholder: topic.givenLabel, maxlength: LONGEST_NAME };
    const input = el("input", { value: topic.label, "aria-label": "New name", ...limits });
    const onkeydown = (event) => event.key === "Escape" && close();
    const cancel = el("button", { type: "button", onclick: close }, "Cancel");
    const form = el("form.controls.rename", { onsubmit, onkeydown }, input, el("button", "Save"), cancel);

    function close() {
      form.replaceWith(button);
      button.focus();
    }

    function onsubmit(event) {
      event.preventDefault();
      close();
      rename(topic, input.value);
    }

    button.replaceWith(form);
    input.focus();
    input.select();
  }

  return button;
}

/** Such as "2 fixes dismissed and 1 topic renamed", or "" where nothing was edited. */
function editsInWords() {
  const tallies = [
    [findings.length - stillOpen(findings).length, "fix dismissed", "fixes dismissed"],
    [missingLinks.length - stillOpen(missingLinks).length, "link dismissed", "links dismissed"],
    [renamedTopics().length, "topic renamed", "topics renamed"],
  ];
  const phrases = tallies.filter(([size]) => size).map((tally) => count(...tally));
  return listed(phrases).flat().join("");
}
