// Leaflet layers for geogrid's results. Text reaches the page through textContent alone.
var geogrid = window.geogrid || (function () {
  function element(tag, className, parent, text) {
    var node = L.DomUtil.create(tag, className, parent);
    if (text !== undefined) node.textContent = text;
    return node;
  }

  // Coordinates come as whole steps from one vertex to the next.
  function decoder(data) {
    var lon = 0, lat = 0;
    return function (steps) {
      var points = [];
      for (var i = 0; i < steps.length; i += 2) {
        points.push([(lat += steps[i + 1]) / data.scale, (lon += steps[i]) / data.scale]);
      }
      return points;
    };
  }

  function tooltip(fields, row) {
    var box = element("div", "geogrid-tip"), table = element("table", "");
    fields.forEach(function (field, i) {
      var value = field.values[row];
      if (value === null || value === "") return;
      var text = typeof value === "number"
        ? value.toLocaleString("en-US", {maximumFractionDigits: 8}) + field.unit : value;
      if (i === 0) return element("strong", "", box, field.label + " " + text);
      var line = element("tr", "", table);
      element("th", "", line, field.label + " ");
      element("td", "", line, text);
    });
    box.appendChild(table);
    return box;
  }

  function withTooltip(layer, fields, row) {
    return layer.bindTooltip(function () { return tooltip(fields, row); }, {sticky: true, opacity: 1});
  }

  // A shape too small to see gets a thick, round outline, until the zoom reveals it.
  function keepVisible(layers, data, map) {
    function update() {
      layers.forEach(function (layer) {
        var box = layer.getBounds();
        var size = map.project(box.getNorthEast()).distanceTo(map.project(box.getSouthWest()));
        var weight = Math.max(data.style.weight, layer.leastSize - size), fill = layer.options.fillColor;
        layer.edge = weight > data.style.weight ? fill : data.style.color || fill;
        layer.setStyle({weight: weight, color: layer.edge});
      });
    }
    map.on("zoomend", update).whenReady(update);
  }

  // Nested regions show between two pixel sizes, in metres.
  function followZoom(group, layers, map) {
    function update() {
      var metres = 156543 * Math.cos(map.getCenter().lat * Math.PI / 180) / Math.pow(2, map.getZoom());
      layers.forEach(function (layer) {
        var shows = layer.pixelSizes[0] <= metres && metres < layer.pixelSizes[1];
        group[shows ? "addLayer" : "removeLayer"](layer);
      });
    }
    map.on("zoomend", update).whenReady(update);
  }

  function features(data, map) {
    var decode = decoder(data), layers = [];
    var renderer = data.shapes.length > 3000 ? L.canvas() : undefined;
    data.shapes.forEach(function (parts, row) {
      if (!parts.length) return;
      var colour = data.colours[data.classes[row]];
      var style = L.extend({color: colour, fillColor: colour, renderer: renderer}, data.style);
      var rings = parts.map(function (part) { return part.map(decode); });
      var layer = data.points ? L.circleMarker(rings[0][0][0], style) : L.polygon(rings, style);
      layer.edge = style.color;
      layer.pixelSizes = data.pixel_sizes && data.pixel_sizes[row];
      layer.leastSize = data.least_sizes[row] || 0;
      layer.on("mouseover", function () { layer.setStyle({stroke: true, color: "#22303c"}); });
      layer.on("mouseout", function () { layer.setStyle({stroke: style.stroke, color: layer.edge}); });
      layers.push(withTooltip(layer, data.fields, row));
    });
    if (data.least_sizes.length) keepVisible(layers.reverse(), data, map);  // The heaviest on top.
    var group = L.featureGroup(layers);
    if (data.pixel_sizes) followZoom(group, layers, map);
    return L.extend(group, {fields: data.fields});
  }

  function marks(data, fields) {
    var icon = L.divIcon({className: "geogrid-mark", html: data.icon, iconSize: [data.size, data.size]});
    return L.featureGroup(decoder(data)(data.steps).map(function (at, i) {
      return withTooltip(L.marker(at, {icon: icon, keyboard: false}), fields, data.rows[i]);
    }));
  }

  function dots(data, map) {
    var unit = decoder(data)(data.steps).map(function (at) { return map.project(at, 0); });
    var pane = map.getPane("geogrid-dots") || map.createPane("geogrid-dots");
    pane.style.zIndex = data.above ? 410 : 390;
    pane.style.pointerEvents = "none";
    var layer = L.gridLayer({pane: "geogrid-dots", tileSize: 512, maxZoom: 24});
    // Leaflet wraps tiles at 180°, but these longitudes run on past it.
    layer._wrapCoords = function (coords) { return coords; };
    layer.createTile = function (coords) {
      var tile = element("canvas", ""), ratio = window.devicePixelRatio || 1;
      tile.width = tile.height = 512 * ratio;
      var pen = tile.getContext("2d"), zoom = Math.pow(2, coords.z);
      pen.scale(ratio, ratio);
      pen.fillStyle = "#22303c";
      unit.forEach(function (point, i) {
        var x = point.x * zoom - coords.x * 512, y = point.y * zoom - coords.y * 512;
        if (x < -2 || y < -2 || x > 514 || y > 514) return;
        pen.globalAlpha = data.opacity[i] / 100;
        pen.fillRect(x - data.size / 2, y - data.size / 2, data.size, data.size);
      });
      return tile;
    };
    return layer;
  }

  function legend(data, map) {
    var control = L.control({position: "bottomright"});
    control.onAdd = function () {
      var box = element("div", "geogrid-legend");
      element("strong", "", box, data.title);
      data.entries.forEach(function (entry) {
        var line = element("div", "", box);
        element("span", "geogrid-key", line).innerHTML = entry.icon;
        element("span", "", line, entry.label);
      });
      if (data.caveat) element("small", "", box, data.caveat);
      return box;
    };
    return control.addTo(map);
  }

  return {features: features, marks: marks, dots: dots, legend: legend};
})();
