// A map's title, legend and tooltips; and the still drawing that shows while there is no Leaflet.
// Text reaches the page through textContent alone.
(function (gg) {
  var WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

  var element = gg.element = function (tag, className, parent, text) {
    var node = document.createElement(tag);
    if (className) node.className = className;
    if (text !== undefined) node.textContent = text;
    return parent ? parent.appendChild(node) : node;
  };

  function number(value) {
    return value.toLocaleString("en-US", {maximumFractionDigits: 12});
  }

  gg.title = function (scene) {
    var box = element("div", "geogrid-panel geogrid-title");
    element("h1", "", box, scene.title);
    element("p", "", box, scene.caption);
    return box;
  };

  gg.legend = function (scene) {
    var box = element("details", "geogrid-panel geogrid-legend"), data = scene.legend;
    box.open = true;
    element("strong", "", element("summary", "", box), data.title);
    data.entries.forEach(function (entry) {
      var line = entry.line = element("div", "", box);
      element("span", "geogrid-key", line).innerHTML = entry.icon;
      element("span", "", line, entry.label);
    });
    if (data.caveat) element("small", "", box, data.caveat);
    scene.unseen = element("small", "", box);
    return box;
  };

  // Say how many of a scattered result's rows lie outside a view.
  gg.countUnseen = function (scene, view, width, height) {
    var layer = scene.main, metres = gg.metresPerPixel((view.y + height / 2) / view.scale, view.scale), n = 0;
    if (layer.scattered) (layer.boxes || layer.at).forEach(function (b, row) {
      var isOut = b[b.length - 2] * view.scale < view.x || b[0] * view.scale > view.x + width
        || b[b.length - 1] * view.scale < view.y || b[1] * view.scale > view.y + height;
      n += isOut && isFinite(b[0]) && gg.shows(layer, row, metres) && (!scene.shown || scene.shown(row));
    });
    scene.unseen.textContent = n ? number(n) + " out of view" : "";
  };

  gg.describe = function (fields, row) {
    var box = element("div"), table = element("table");
    fields.forEach(function (field, i) {
      var value = field.values[row];
      if (value === null || value === "") return;
      var text = typeof value === "number" ? number(value) + field.unit : value;
      if (i === 0) return element("strong", "", box, field.label + " " + text);
      var line = element("tr", "", table);
      element("th", "", line, field.label + " ");
      element("td", "", line, text);
    });
    box.appendChild(table);
    return box;
  };

  // People in each hour of the week, with its scale.
  gg.week = function (name, week) {
    var box = element("div", "geogrid-panel geogrid-week"), most = Math.max.apply(null, week);
    element("strong", "", box, name + ": people present");
    var grid = element("div", "geogrid-hours", box);
    week.forEach(function (people, i) {
      if (i % 24 === 0) element("span", "", grid, WEEKDAYS[i / 24]);
      var cell = element("i", "", grid);
      cell.style.background = people ? "rgba(85, 23, 109, " + (0.08 + 0.92 * people / most) + ")" : "#f1f3f4";
      cell.title = WEEKDAYS[Math.floor(i / 24)] + " " + i % 24 + ":00, " + number(people);
    });
    element("span", "", grid);
    ["0:00", "6:00", "12:00", "18:00"].forEach(function (hour) { element("b", "", grid, hour); });
    element("small", "", box, "The darkest is " + number(+most.toPrecision(3)) + ", on average.");
    return box;
  };

  function drawStill(container, scenes) {
    var last = scenes[scenes.length - 1], width = container.clientWidth, height = container.clientHeight;
    var still = container.querySelector(".geogrid-still") || element("div", "geogrid-still", container);
    still.textContent = "";
    var pen = gg.pen(element("canvas", "", still), width, height), top = still.appendChild(gg.title(last));
    if (last.is_in_page) top.textContent = "";
    element("p", "geogrid-why", top, "This is a still drawing: the interactive map needs Leaflet, which could not be loaded from the internet.");
    var legends = element("div", "geogrid-legends", still);
    scenes.forEach(function (scene) { legends.appendChild(gg.legend(scene)); });
    var a = gg.project(last.bounds[0], last.bounds[3]), b = gg.project(last.bounds[2], last.bounds[1]);
    var above = top.offsetHeight + 24, below = width < 600 ? Math.min(legends.offsetHeight, height / 3) + 24 : 24;
    var scale = Math.min((width - 48) / (b[0] - a[0]), Math.max(height - above - below, 60) / (b[1] - a[1]));
    var view = {scale: scale, x: (a[0] + b[0]) / 2 * scale - width / 2, y: (a[1] + b[1]) / 2 * scale - (height + above - below) / 2};
    scenes.forEach(function (scene) {
      scene.layers.forEach(function (layer) {
        pen.globalAlpha = 1;
        if (gg.painters[layer.type]) gg.painters[layer.type](pen, gg.decode(layer), view, width, height);
      });
      pen.globalAlpha = 1;
      pen.font = "600 12px system-ui, sans-serif";
      pen.fillStyle = "#22303c";
      scene.layers.forEach(function (layer) {
        if (layer.labels) gg.placeLabels(layer, view, width, height).forEach(function (label) {
          pen.fillText(label.text, label.x, label.y + 11);
        });
      });
      gg.countUnseen(scene, view, width, height);
    });
    var most = 100 * gg.metresPerPixel((a[1] + b[1]) / 2, scale), power = Math.pow(10, Math.floor(Math.log10(most)));
    var metres = power * (most >= 5 * power ? 5 : most >= 2 * power ? 2 : 1);
    element("div", "geogrid-bar", still, metres < 1000 ? number(metres) + " m" : number(metres / 1000) + " km").style.width = 100 * metres / most + "px";
  }

  gg.add = function (map, name, scene) {
    gg.scenes[name] = scene;
    scene.container = document.getElementById(map);
    scene.main = scene.layers.find(function (layer) { return layer.main; });
    function fallBack() {
      var own = Object.values(gg.scenes).filter(function (other) { return other.container === scene.container; });
      if (!window.L && scene === own[own.length - 1]) drawStill(scene.container, own);
    }
    setTimeout(fallBack, 1500);
    document.addEventListener("DOMContentLoaded", fallBack);
    window.addEventListener("resize", fallBack);
  };
})(geogrid);
