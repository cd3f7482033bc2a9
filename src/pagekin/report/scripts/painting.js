// Painting the map: tinted land under each group, a dot for each page, then labels and rings.

const LAND_RADIUS = 0.95; // round each dot, in distances between dots: just enough to close the gaps

function paint(canvas, camera, scene) {
  if (!canvas.isConnected || !camera.width) return;
  const density = Math.max(devicePixelRatio, 2); // sharp on paper too
  [canvas.width, canvas.height] = [camera.width * density, camera.height * density];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  const style = getComputedStyle(canvas);
  const theme = (name) => style.getPropertyValue(name);
  const layers = [...scene.layers].map(([colour, layer]) => [
    theme(colour),
    layer.filter((page) => camera.sees(page)),
  ]);

  function circle(page, radius) {
    pen.beginPath();
    pen.arc(camera.screenX(page), camera.screenY(page), radius, 0, 2 * Math.PI);
  }

  function paintLayers(radiusOf) {
    for (const [colour, layer] of layers) {
      pen.fillStyle = colour;
      for (const page of layer) {
        circle(page, radiusOf(page));
        pen.fill();
      }
    }
  }

  // Land is painted solid and then veiled, as translucent circles would darken where they overlap.
  if (camera.scale > 2.5) paintLayers(() => LAND_RADIUS * camera.scale);
  Object.assign(pen, { globalAlpha: 0.85, fillStyle: theme("--card") });
  pen.fillRect(0, 0, camera.width, camera.height);
  pen.globalAlpha = 1;
  paintLayers((page) => camera.radius(page));

  scene.labels = scene.picked ? [] : paintLabels(pen, theme, camera, scene);

  Object.assign(pen, { lineWidth: 2, strokeStyle: theme("--ink") });
  for (const page of [scene.pinned, scene.chosen].filter(Boolean)) {
    circle(page, camera.radius(page) + 3);
    pen.stroke();
  }
}
