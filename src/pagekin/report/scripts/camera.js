// Which part of the map is in view, and the gestures and keys that move it.

const MOST_PIXELS_A_PAGE = 150;
const DRAG_SLACK = 5; // pixels that a click may slip before it is a drag

class Camera {
  constructor(canvas, redraw) {
    Object.assign(this, { canvas, redraw });
  }

  /** Bring these dots into view. */
  fit(subjects = dots) {
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
      subjects.reduce(
        ([min, max], page) => [Math.min(min, page[axis]), Math.max(max, page[axis])],
        [1e9, -1e9],
      ),
    );
    [this.width, this.height] = [this.canvas.clientWidth, this.canvas.clientHeight];
    [this.x, this.y] = [(left + right) / 2, (top + bottom) / 2];
    const scales = [(this.width - 16) / (right - left + 2), (this.height - 16) / (bottom - top + 3)];
    this.scale = Math.min(...scales, MOST_PIXELS_A_PAGE / (subjects === dots ? 3 : 1.5));
    this.redraw();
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
    this.x -= right / this.scale;
    this.y -= down / this.scale;
    this.redraw();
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

  /** Follow the wheel, drags, pinches and keys. */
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

    const keys = {
      ArrowLeft: () => this.pan(60, 0),
      ArrowRight: () => this.pan(-60, 0),
      ArrowUp: () => this.pan(0, 60),
      ArrowDown: () => this.pan(0, -60),
      "+": () => this.zoom(1.5),
      "=": () => this.zoom(1.5),
      "-": () => this.zoom(1 / 1.5),
      0: () => this.fit(),
    };
    on("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key]();
    });
  }
}
