// A scene on a Leaflet map.
(function (gg) {
  var element = gg.element;

  function latLng(p) {
    return L.CRS.EPSG3857.pointToLatLng(L.point(p), 0);
  }

  function viewOf(map) {
    var corner = map.getPixelBounds().min;
    return {scale: Math.pow(2, map.getZoom()), x: corner.x, y: corner.y};
  }

  // Run now if the map has a view, and again on some of its events and when the choice changes.
  function follow(map, events, update) {
    map.on(events + " geogrid:choice", update).whenReady(update);
  }

  function control(map, position, node) {
    var box = L.control({position: position});
    box.onAdd = function () { return node; };
    L.DomEvent.disableClickPropagation(node);
    return box.addTo(map);
  }

  // The tooltip lies above the controls, and keeps inside the map.
  function showTip(map, content, at) {
    var tip = map.geogridTip = map.geogridTip || element("div", "leaflet-tooltip geogrid-tip"), size = map.getSize();
    if (!content) return tip.remove();
    tip.replaceChildren(content);
    map.getContainer().appendChild(tip);
    var left = at.x + 14 + tip.offsetWidth > size.x ? at.x - 14 - tip.offsetWidth : at.x + 14, top = at.y - tip.offsetHeight / 2;
    if (left < 4) top = at.y > size.y / 2 ? at.y - 18 - tip.offsetHeight : at.y + 18;
    tip.style.left = Math.max(4, left) + "px";
    tip.style.top = Math.max(4, Math.min(top, size.y - tip.offsetHeight - 4)) + "px";
  }

  function withTip(shape, fields, row, map) {
    return shape.on("mousemove mouseover click", function (event) {
      showTip(map, gg.describe(fields, row), map.mouseEventToContainerPoint(event.originalEvent));
    }).on("mouseout remove", function () { showTip(map); });
  }

  // Shapes from the lightest to the heaviest. `fit` adapts one to the view, and says if it shows.
  function shapes(scene, layer, n, make, fit) {
    var map = scene.map, group = L.featureGroup(), made = layer.made = [];
    var renderer = n > 3000 ? L.canvas() : undefined;
    for (var row = n - 1; row >= 0; row--) {
      var colour = layer.colours[layer.classes[row]], style = layer.style;
      var shape = make(row, {
        fillColor: colour, fillOpacity: style.fillOpacity, color: style.color || colour, weight: style.weight,
        smoothFactor: 0, renderer: renderer
      });
      if (shape) made[row] = withTip(L.extend(shape, {row: row}), layer.fields, row, map);
    }
    var order = made.filter(Boolean).reverse();
    follow(map, "zoomend", function () {
      var view = viewOf(map), metres = gg.metresPerPixel(map.project(map.getCenter(), 0).y, view.scale);
      order.forEach(function (shape) {
        var shows = gg.shows(layer, shape.row, metres) && (!layer.main || !scene.shown || scene.shown(shape.row));
        if (shows && fit) fit(shape, view.scale);
        if (shows !== group.hasLayer(shape)) group[shows ? "addLayer" : "removeLayer"](shape);
      });
    });
    group.on("mouseover", function (event) { event.layer.edge = event.layer.options.color; event.layer.setStyle({color: "#22303c"}); });
    return group.on("mouseout", function (event) { event.layer.setStyle({color: event.layer.edge}); });
  }

  function numbers(scene, layer, group) {
    var map = scene.map, labels = L.layerGroup();
    follow(map, "moveend", function () {
      labels.clearLayers();
      gg.placeLabels(layer, viewOf(map), map.getSize().x, map.getSize().y).forEach(function (label) {
        var icon = L.divIcon({className: "geogrid-label", html: element("span", "", null, label.text), iconSize: null, iconAnchor: [-label.offset[0], -label.offset[1]]});
        labels.addLayer(L.marker(latLng(layer.labels[label.row]), {icon: icon, interactive: false, keyboard: false}));
      });
    });
    group.on("add", function () { labels.addTo(map); }).on("remove", function () { labels.remove(); });
  }

  // Choosing an area shows its week, and only the flows from it and to it.
  function chooseAreas(scene, layer, group) {
    var map = scene.map, panel, chosen, ends = scene.main.fields;
    group.on("click", function (event) {
      var row = event.layer.row, id = layer.fields[0].values[row];
      if (panel) panel.remove();
      chosen = chosen === row ? undefined : row;
      scene.shown = chosen === undefined ? null : function (flow) { return ends[0].values[flow] === id || ends[1].values[flow] === id; };
      if (scene.shown) panel = control(map, "bottomleft", gg.week("Area " + id, layer.weeks[row]));
      layer.made.forEach(function (shape) { shape.setStyle({fillOpacity: shape.row === chosen ? 0.8 : layer.style.fillOpacity}); });
      map.fire("geogrid:choice");
    });
    element("small", "", scene.legendBox, "Click an area to see its week.");
  }

  function painted(scene, layer, zIndex) {
    var map = scene.map, name = "geogrid-" + zIndex, pane = map.getPane(name) || map.createPane(name);
    pane.style.zIndex = zIndex;
    pane.style.pointerEvents = "none";
    // Leaflet would wrap tiles at 180°, but these longitudes run on past it.
    var tiles = L.gridLayer({pane: name, tileSize: 510, maxZoom: 24, noWrap: true, opacity: layer.style ? layer.style.fillOpacity : 1});
    tiles.createTile = function (coords) {
      var tile = element("canvas"), view = {scale: Math.pow(2, coords.z), x: coords.x * 510, y: coords.y * 510};
      gg.painters[layer.type](gg.pen(tile, 510, 510), layer, view, 510, 510);
      return tile;
    };
    return tiles;
  }

  function cellFields(layer, row) {
    function field(label, value, unit) { return {label: label, unit: unit, values: [value]}; }
    var weight = layer.weight[row], rounded = layer.is_whole && weight < 300 ? Math.round(weight) : +weight.toPrecision(3);
    return gg.describe([field(layer.unit + ":", rounded, ""), field("Density", +layer.density[row].toPrecision(3), " per km²")], 0);
  }

  function loadInTurn(urls, done) {
    if (!urls.length) return done();
    var script = element("script", "", document.head);
    script.onload = function () { loadInTurn(urls.slice(1), done); };
    script.src = urls[0];
  }

  var makers = {
    polygon: function (scene, layer) {
      var group = shapes(scene, layer, layer.shapes.length, function (row, style) {
        var parts = layer.shapes[row].map(function (rings) { return rings.map(function (ring) { return ring.map(latLng); }); });
        if (layer.faint[row]) L.extend(style, {opacity: 0.35, fillOpacity: 0.2});
        return parts.length && L.polygon(parts, style);
      }, function (shape, scale) {
        // A shape too small to see gets a thick, round outline, until the zoom reveals it.
        var weight = gg.shortfall(layer, shape.row, scale), isSmall = weight > layer.style.weight, fill = shape.options.fillColor;
        shape.edge = isSmall ? fill : layer.style.color || fill;
        shape.setStyle({weight: isSmall ? weight : layer.style.weight, color: shape.edge});
      });
      if (layer.labels.length) numbers(scene, layer, group);
      if (layer.weeks) chooseAreas(scene, layer, group);
      return group;
    },
    point: function (scene, layer) {
      return shapes(scene, layer, layer.at.length, function (row, style) {
        return L.circleMarker(latLng(layer.at[row]), L.extend(style, {radius: 5}));
      });
    },
    line: function (scene, layer) {
      scene.map.createPane("geogrid-lines").style.zIndex = 420;
      return shapes(scene, layer, layer.lines.length, function (row, style) {
        return L.polygon([], L.extend(style, {weight: 0.6, color: "#fff", opacity: 0.7, pane: "geogrid-lines"}));
      }, function (shape, scale) {
        shape.setLatLngs(gg.arrow(layer.lines[shape.row], layer.widths[shape.row], scale).map(latLng));
      });
    },
    route: function (scene, layer) {
      return shapes(scene, layer, layer.lines.length, function (row, style) {
        return L.polyline(layer.lines[row].map(latLng), L.extend(style, {weight: layer.widths[row], opacity: style.fillOpacity * (layer.faint[row] ? 0.5 : 1), smoothFactor: 0.5}));
      });
    },
    marks: function (scene, layer) {
      var group = L.featureGroup(), markers = layer.at.map(function (p, i) {
        return withTip(L.marker(latLng(p), {keyboard: false}), scene.main.fields, layer.rows[i], scene.map);
      });
      follow(scene.map, "zoomend", function () {
        gg.arrange(layer, viewOf(scene.map).scale, scene.shown).forEach(function (own, i) {
          if (!own) return group.removeLayer(markers[i]);
          var anchor = [own.size / 2 - own.shift, own.size / 2];
          group.addLayer(markers[i].setIcon(L.divIcon({className: "geogrid-mark", html: layer.icon, iconSize: [own.size, own.size], iconAnchor: anchor})));
        });
      });
      return group;
    },
    dots: function (scene, layer) {
      return painted(scene, layer, [390, 410, 415][layer.above]);
    },
    cells: function (scene, layer) {
      var map = scene.map, tiles = painted(scene, layer, 395);
      map.on("mousemove click", function (event) {
        if (!map.hasLayer(tiles)) return;
        var at = map.project(event.latlng, 0), nearest = 0, least = Infinity;
        layer.at.forEach(function (p, row) {
          var distance = (p[0] - at.x) * (p[0] - at.x) + (p[1] - at.y) * (p[1] - at.y);
          if (distance < least) { least = distance; nearest = row; }
        });
        var corner = gg.corners(layer, nearest)[0], isOn = Math.sqrt(least) < Math.max(Math.hypot(corner[0], corner[1]), 3 / viewOf(map).scale);
        showTip(map, isOn && (layer.fields ? gg.describe(layer.fields, nearest) : cellFields(layer, nearest)), event.containerPoint);
      }).on("mouseout", function () { showTip(map); });
      return tiles;
    },
    // A browser draws the picture in a refusal like any other, so each tile's status is read first.
    tiles: function (scene, layer) {
      var tiles = L.tileLayer(layer.url, L.extend({maxZoom: 20}, layer.options));
      tiles.createTile = function (coords, done) {
        var image = element("img"), url = tiles.getTileUrl(coords);
        image.alt = "";
        image.onload = function () { URL.revokeObjectURL(image.src); done(null, image); };
        fetch(url).then(function (answer) {
          if (answer.ok) return answer.blob().then(function (blob) { image.src = URL.createObjectURL(blob); });
          scene.refused.textContent = "The background's server refuses this page.";
        }, function () {
          // A server of the user's own may not let a page read its answers.
          if (layer.is_own) image.src = url;
        });
        return image;
      };
      return tiles;
    },
    vector: function (scene, layer) {
      var group = L.layerGroup();
      L.extend(element("link", "", document.head), {rel: "stylesheet", href: layer.css});
      loadInTurn(layer.scripts, function () {
        if (element("canvas").getContext("webgl")) group.addLayer(L.maplibreGL({style: layer.style}));
      });
      return group;
    }
  };

  gg.layer = function (name, number) {
    var scene = gg.scenes[name], layer = gg.decode(scene.layers[number]);
    return makers[layer.type](scene, layer).on("add remove", function (event) {
      scene.legend.entries.forEach(function (entry) {
        if (entry.layer === layer.name) entry.line.hidden = event.type === "remove";
      });
      if (layer.main) scene.legendBox.classList.toggle("geogrid-off", event.type === "remove");
      scene.legendBox.hidden = scene.legend.entries.every(function (entry) { return entry.line.hidden; });
    });
  };

  gg.fit = function (scene, bounds) {
    var map = scene.map, isNarrow = map.getSize().x < 600, title = map.geogridTitle;
    var below = isNarrow ? Math.min(scene.legendHeight + 24, map.getSize().y / 4) : 24;
    map.fitBounds([[bounds[1], bounds[0]], [bounds[3], bounds[2]]], {
      paddingTopLeft: [24, (title ? title.getContainer().offsetHeight : 0) + 24], paddingBottomRight: [24, below], maxZoom: 17, animate: false
    });
  };

  // In a longer page, the wheel and one finger scroll the page, until the map is clicked.
  function leaveScrolling(map) {
    function grab(on) {
      map.scrollWheelZoom[on ? "enable" : "disable"]();
      if (matchMedia("(pointer: coarse)").matches) map.dragging[on ? "enable" : "disable"]();
    }
    grab(false);
    map.on("click", function () { grab(true); }).on("mouseout blur", function () { grab(false); });
  }

  gg.start = function (name, map) {
    var scene = gg.scenes[name], still = map.getContainer().querySelector(".geogrid-still");
    if (still) still.remove();
    scene.map = map;
    if (scene.is_in_page) leaveScrolling(map);
    else {
      if (map.geogridTitle) map.geogridTitle.remove();
      var title = (map.geogridTitle = control(map, "topleft", gg.title(scene))).getContainer();
      title.parentNode.prepend(title);
    }
    if (!map.geogridScene) {
      var bar = element("div", "leaflet-bar"), home = element("a", "geogrid-home", bar, "⌂");
      L.extend(home, {href: "#", title: "Back to the first view", onclick: function () { gg.fit(map.geogridScene, map.geogridScene.bounds); return false; }});
      home.setAttribute("role", "button");
      home.setAttribute("aria-label", home.title);
      control(map, "topleft", bar);
      map.on("movestart", function () { showTip(map); });
    }
    map.geogridScene = scene;
    control(map, "bottomright", scene.legendBox = gg.legend(scene));
    scene.refused = element("small", "", scene.legendBox);
    scene.legendHeight = scene.legendBox.offsetHeight;
    gg.decode(scene.main);
    gg.fit(scene, scene.bounds);
    // A map in a hidden tab or notebook cell has no size yet.
    if (!map.getSize().x) new ResizeObserver(function (_, observer) {
      if (!map.invalidateSize().getSize().x) return;
      observer.disconnect();
      gg.fit(scene, scene.bounds);
    }).observe(map.getContainer());
    follow(map, "moveend", function () { gg.countUnseen(scene, viewOf(map), map.getSize().x, map.getSize().y); });
  };
})(geogrid);
