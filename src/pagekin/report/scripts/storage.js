// What the browser keeps for this file. `kind` is "localStorage" or "sessionStorage".
// A browser may refuse either, as in a sandboxed frame, and the report then works without it.

const STORAGE_KEY = `pagekin ${location.pathname}`;

function recall(kind) {
  try {
    return JSON.parse(window[kind].getItem(STORAGE_KEY)) ?? {};
  } catch {
    return {};
  }
}

/** Returns whether the browser kept it. */
function store(kind, value) {
  try {
    window[kind].setItem(STORAGE_KEY, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
