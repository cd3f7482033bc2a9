// The reader's place in each step of the browser's history, so that Back and a reload return to it.

const FOCUSABLE = "a, button, input, select, summary, [tabindex]";

const main = document.querySelector("main");
const places = recall("sessionStorage");

/**
 * The place in the view that is open. Lists keep their lengths in `shown`, and the map its `camera`.
 * `inSight` holds the ids that were dismissed here, whose rows stay so that nothing jumps.
 */
let place;

function notePlace() {
  const isOpen = (details, index) => (details.open ? [index] : []);
  place.scroll = scrollY;
  place.unfolded = [...main.querySelectorAll("details")].flatMap(isOpen);
  place.focus = [...main.querySelectorAll(FOCUSABLE)].indexOf(document.activeElement);
}

/** Replace the view with what `draw` returns, at the place where this step of the history was left. */
function drawInPlace(draw) {
  if (place) notePlace();
  if (!history.state) history.replaceState(String(Math.random()), "");
  place = places[history.state] ??= { scroll: 0, unfolded: [], shown: {}, inSight: [] };
  fill(main, draw());
  for (const index of place.unfolded) {
    const details = main.querySelectorAll("details")[index];
    details?.toggleAttribute("open", true);
    details?.dispatchEvent(new Event("toggle")); // builds it now, so that there is room to scroll
  }
  main.querySelectorAll(FOCUSABLE)[place.focus]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}

/** Draw the open view again, as after an edit. */
const redraw = () => dispatchEvent(new Event("redraw"));

history.scrollRestoration = "manual";
addEventListener("pagehide", () => {
  notePlace();
  store("sessionStorage", places);
});
