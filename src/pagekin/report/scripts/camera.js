// Which part of the map is in view, and the gestures that move it.

const MOST_PIXELS_A_PAGE = 150; // the distance between dots at which every title has room
const DRAG_SLACK = 5; // pixels that a click may slip before it is a drag

class Camera {
  /** It starts on `subjects`, unless `kept.camera` holds a view that the reader chose. */
  constructor(canvas, { subjects, kept, onmove }) {
    Object.assign(this, { canvas, subjects, kept, onmove });
  }

  /** Take up the canvas's size. */
  resize() {
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    const view = this.kept.camera ?? this.viewOf(this.subjects);
    if (this.subjects !== dots) this.kept.camera = view;
    Object.assign(this, view).onmove();
  }

  /** The centre and scale that bring these dots into view. */
  viewOf(subjects) {
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
      subjects.reduce(
        ([min, max], page) => [Math.min(min, page[axis]), Math.max(max, page[axis])],
        [Infinity, -Infinity],
      ),
    );
    const scales = [(this.width - 16) / (right - left + 2), (this.height - 16) / (bottom - top + 3)];
    const scale = Math.min(...scales, MOST_PIXELS_A_PAGE / (subjects === dots ? 3 : 1.5));
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
  }

  moveTo({ x, y, scale = this.scale }) {
    this.kept.camera = { x, y, scale };
    Object.assign(this, this.kept.camera).onmove();
  }

  showAll() {
    this.moveTo(this.viewOf(dots));
  }

  /** Centre on a point that is out of view, or nearly. */
  follow(point) {
    const [x, y] = [this.screenX(point), this.screenY(point)];
    if (Math.min(x, y, this.width - x, this.height - y) < 2 * DRAG_SLACK) this.moveTo(point);
  }

  screenX(point) {
    return (point.x - this.x) * this.scale + this.width / 2;
  }

  screenY(point) {
    return (point.y - this.y) * this.scale + this.height / 2;
  }

  sees(point) {
    const [across, down] = [this.width, this.height].map((pixels) => pixels / this.scale / 2 + 1);
    return Math.abs(point.x - this.x) < across && Math.abs(point.y - this.y) < down;
  }

  /** A dot's radius in pixels. Far in, dots grow more slowly than the gaps, to leave room for titles. */
  radius(page) {
    return Math.max(dotRadius(page) * Math.min(this.scale, 30), 0.6);
  }

  pan(right, down) {
    this.moveTo({ x: this.x - right / this.scale, y: this.y - down / this.scale });
  }

  /** Zoom about a point of the canvas, which stays where it is. */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const before = this.scale;
    this.scale = Math.min(
      Math.max(before * factor, Math.min(100 / Math.sqrt(DATA.sizes.pages.all), before)),
      MOST_PIXELS_A_PAGE,
    );
    const growth = 1 - this.scale / before;
    this.pan((x - this.width / 2) * growth, (y - this.height / 2) * growth);
  }

  /** Follow the wheel, drags and pinches. */
  listen() {
    const fingers = new Map();
    const on = (type, listener) => this.canvas.addEventListener(type, listener, { passive: false });
    const at = (event) => [event.offsetX, event.offsetY];
    let travelled = 0;

    on("wheel", (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-Math.max(-120, Math.min(120, event.deltaY)) / 300), ...at(event));
    });
    on("pointerdown", (event) => {
      this.canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, at(event));
      travelled = 0;
    });
    on("lostpointercapture", (event) => fingers.delete(event.pointerId));
    on("pointermove", (event) => {
      if (!fingers.has(event.pointerId)) return;
      const [[fromX, fromY], [x, y]] = [fingers.get(event.pointerId), at(event)];
      const other = [...fingers].find(([id]) => id !== event.pointerId)?.[1];
      const reach = (x, y) => Math.hypot(x - other[0], y - other[1]) + 1;
      if (other) this.zoom(reach(x, y) / reach(fromX, fromY), ...other);
      else this.pan(x - fromX, y - fromY);
      fingers.set(event.pointerId, [x, y]);
      travelled += Math.hypot(x - fromX, y - fromY);
    });
    on("click", (event) => travelled > DRAG_SLACK && event.preventDefault());
  }
}
