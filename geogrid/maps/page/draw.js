// Reads a scene's layers, and draws them on a canvas. Nothing here needs Leaflet.
// Positions are pixels of Web Mercator at zoom 0. A view is a scale and the pixel at its top left.
var geogrid = window.geogrid || {scenes: {}};
(function (gg) {
  var DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  var VALUE = {};
  for (var i = 0; i < 64; i++) VALUE[DIGITS.charCodeAt(i)] = i;

  function unpack(text) {
    var numbers = [], whole = 0, place = 1;
    for (var i = 0; i < text.length; i++) {
      var digit = VALUE[text.charCodeAt(i)];
      whole += (digit & 31) * place;
      place *= 32;
      if (digit & 32) continue;
      numbers.push(whole % 2 ? -(whole + 1) / 2 : whole / 2);
      whole = 0;
      place = 1;
    }
    return numbers;
  }

  function runningSum(numbers) {
    var sum = 0;
    return numbers.map(function (step) { return sum += step; });
  }

  gg.project = function (lon, lat) {
    var north = Math.max(-85.05, Math.min(85.05, lat)) * Math.PI / 180;
    return [(lon / 360 + 0.5) * 256, (0.5 - Math.log(Math.tan(Math.PI / 4 + north / 2)) / (2 * Math.PI)) * 256];
  };

  gg.metresPerPixel = function (y, scale) {
    return 156543 / Math.cosh((0.5 - y / 256) * 2 * Math.PI) / scale;
  };

  function positions(data) {
    var steps = unpack(data.steps), lon = 0, lat = 0, found = [];
    for (var i = 0; i < steps.length; i += 2) {
      found.push(gg.project((lon += steps[i]) / data.scale, (lat += steps[i + 1]) / data.scale));
    }
    return found;
  }

  function grouped(items, sizes) {
    var start = 0;
    return sizes.map(function (size) { return items.slice(start, start += size); });
  }

  function box(points) {
    var found = [Infinity, Infinity, -Infinity, -Infinity];
    points.forEach(function (p) {
      found = [Math.min(found[0], p[0]), Math.min(found[1], p[1]), Math.max(found[2], p[0]), Math.max(found[3], p[1])];
    });
    return found;
  }

  gg.decode = function (layer) {
    if (layer.at || !("steps" in layer)) return layer;
    layer.at = positions(layer);
    ["classes", "least_sizes", "faint", "rows", "opacity", "density"].forEach(function (name) {
      if (name in layer) layer[name] = unpack(layer[name]);
    });
    if (layer.type === "polygon") {
      layer.shapes = layer.sizes.map(unpack).reduce(grouped, layer.at);
      layer.boxes = layer.shapes.map(function (parts) { return box(parts.flat(2)); });
      layer.labels = positions(layer.labels);
    } else if (layer.type === "line" || layer.type === "route") {
      layer.lines = grouped(layer.at, unpack(layer.sizes));
      layer.boxes = layer.lines.map(box);
    } else if (layer.type === "dots") {
      layer.sizes = unpack(layer.sizes);
    } else if (layer.type === "cells") {
      var area = runningSum(unpack(layer.area));
      layer.shape = runningSum(unpack(layer.shape));
      layer.weight = layer.density.map(function (log, i) { return Math.exp((log + area[i]) / layer.per_log); });
      layer.density = layer.density.map(function (log) { return Math.exp(log / layer.per_log); });
    }
    return layer;
  };

  // Nested regions show between two sizes of a pixel, in metres.
  gg.shows = function (layer, row, metres) {
    var range = layer.pixel_sizes && layer.pixel_sizes[row];
    return !range || (range[0] <= metres && metres < range[1]);
  };

  // The pixels by which a shape is too small to see.
  gg.shortfall = function (layer, row, scale) {
    var b = layer.boxes[row];
    return layer.least_sizes[row] - Math.hypot(b[2] - b[0], b[3] - b[1]) * scale;
  };

  // A curved arrow that bends to the right, so that the two directions lie apart.
  gg.arrow = function (line, width, scale) {
    var a = line[0], b = line[line.length - 1], dx = b[0] - a[0], dy = b[1] - a[1], length = Math.hypot(dx, dy) || 1e-9;
    var half = Math.min(width / scale, length / 6) / 2, head = Math.min((6 + 1.6 * width) / scale / length, 0.4);
    function beside(t, offset) {
      var slope = 0.5 * (1 - 2 * t), side = 0.5 * t * (1 - t), norm = offset / length / Math.hypot(1, slope);
      var along = t - slope * norm, across = side + norm;
      return [a[0] + along * dx - across * dy, a[1] + along * dy + across * dx];
    }
    var right = [], left = [], tip = 1 - Math.min(4 / scale / length, 0.1), wing = half + (2.5 / scale + half * 0.6);
    for (var i = 0; i <= 12; i++) {
      var t = 0.03 + (tip - head - 0.03) * i / 12, own = half * (0.35 + 0.65 * i / 12);
      right.push(beside(t, own));
      left.unshift(beside(t, -own));
    }
    return right.concat([beside(tip - head, wing), beside(tip, 0), beside(tip - head, -wing)], left);
  };

  // Symbols shrink where they crowd. Those of different people at one spot stand side by side.
  gg.arrange = function (layer, scale, shown) {
    var count = {}, side = layer.size * (layer.fans_out ? 1 : 2), seen = {};
    var keys = layer.at.map(function (p, i) {
      var key = Math.floor(p[0] * scale / side) + "," + Math.floor(p[1] * scale / side);
      if (!shown || shown(layer.rows[i])) count[key] = (count[key] || 0) + 1;
      return key;
    });
    return keys.map(function (key, i) {
      var n = count[key] || 1, size = Math.max(layer.fans_out ? 9 : 4, layer.size / Math.pow(n, layer.fans_out ? 0.25 : 0.5));
      if (shown && !shown(layer.rows[i])) return null;
      var place = seen[key] = key in seen ? seen[key] + 1 : 0, fans = layer.fans_out && n <= 6;
      return {size: size, shift: fans ? (place - (n - 1) / 2) * size * 0.85 : 0};
    });
  };

  // The labels that have room, each beside its position.
  gg.placeLabels = function (layer, view, width, height) {
    var taken = [];
    layer.labels.forEach(function (p, row) {
      var x = p[0] * view.scale - view.x, y = p[1] * view.scale - view.y, text = String(layer.fields[0].values[row]).slice(0, 24);
      if (!layer.shapes[row].length || x < 0 || y < 0 || x > width || y > height || taken.length > 400) return;
      var wide = 7 * text.length + 2;
      [[6, -14], [-6 - wide, -14], [6, 1], [-6 - wide, 1]].some(function (offset) {
        var own = {x: x + offset[0], y: y + offset[1], wide: wide, text: text, row: row, offset: offset};
        var isFree = taken.every(function (t) { return Math.abs(t.y - own.y) > 12 || t.x > own.x + wide || own.x > t.x + t.wide; });
        return isFree && taken.push(own);
      });
    });
    return taken;
  };

  function follow(pen, line, view) {
    line.forEach(function (p, i) { pen[i ? "lineTo" : "moveTo"](p[0] * view.scale - view.x, p[1] * view.scale - view.y); });
  }

  function trace(pen, ring, view) {
    follow(pen, ring, view);
    pen.closePath();
  }

  function backwards(items, draw) {
    for (var row = items.length - 1; row >= 0; row--) draw(items[row], row);
  }

  function disc(pen, p, radius, view) {
    pen.beginPath();
    pen.arc(p[0] * view.scale - view.x, p[1] * view.scale - view.y, radius, 0, 7);
    pen.fill();
  }

  function cellColour(layer, density) {
    var i = 0;
    while (i < layer.breaks.length && density > layer.breaks[i] * 1.0005) i++;
    return layer.colours[i];
  }

  // A cell's corners, as steps from its middle.
  gg.corners = function (layer, row) {
    var shape = layer.shapes[layer.shape[row]], unit = 256 / 360 / layer.scale, found = [];
    var stretch = Math.cosh((0.5 - layer.at[row][1] / 256) * 2 * Math.PI);
    for (var i = 0; i < shape.length; i += 2) found.push([shape[i] * unit, -shape[i + 1] * unit * stretch]);
    return found;
  };

  gg.painters = {
    polygon: function (pen, layer, view, width, height) {
      var metres = gg.metresPerPixel((view.y + height / 2) / view.scale, view.scale), style = layer.style;
      backwards(layer.shapes, function (parts, row) {
        if (!parts.length || !gg.shows(layer, row, metres)) return;
        var extra = gg.shortfall(layer, row, view.scale), b = layer.boxes[row];
        pen.fillStyle = layer.colours[layer.classes[row]];
        pen.globalAlpha = layer.faint[row] ? 0.35 : 1;
        if (extra > style.weight) return disc(pen, [(b[0] + b[2]) / 2, (b[1] + b[3]) / 2], layer.least_sizes[row] / 2, view);
        pen.beginPath();
        parts.flat().forEach(function (ring) { trace(pen, ring, view); });
        pen.globalAlpha *= style.fillOpacity;
        pen.fill("evenodd");
        pen.globalAlpha = 1;
        pen.strokeStyle = style.color || pen.fillStyle;
        pen.lineWidth = style.weight;
        if (style.weight) pen.stroke();
      });
    },
    point: function (pen, layer, view) {
      pen.globalAlpha = layer.style.fillOpacity;
      backwards(layer.at, function (p, row) {
        pen.fillStyle = layer.colours[layer.classes[row]];
        disc(pen, p, 5, view);
      });
    },
    line: function (pen, layer, view) {
      pen.globalAlpha = layer.style.fillOpacity;
      backwards(layer.lines, function (line, row) {
        pen.fillStyle = layer.colours[layer.classes[row]];
        pen.beginPath();
        trace(pen, gg.arrow(line, layer.widths[row], view.scale), view);
        pen.fill();
      });
    },
    route: function (pen, layer, view) {
      pen.lineCap = "round";
      backwards(layer.lines, function (line, row) {
        pen.globalAlpha = layer.style.fillOpacity * (layer.faint[row] ? 0.5 : 1);
        pen.strokeStyle = layer.colours[layer.classes[row]];
        pen.lineWidth = layer.widths[row];
        pen.beginPath();
        follow(pen, line, view);
        pen.stroke();
      });
    },
    dots: function (pen, layer, view, width, height) {
      pen.fillStyle = layer.colour;
      layer.at.forEach(function (p, i) {
        var x = p[0] * view.scale - view.x, y = p[1] * view.scale - view.y, size = layer.sizes[i] / 5;
        if (x < -size || y < -size || x > width + size || y > height + size) return;
        pen.globalAlpha = layer.opacity[i] / 100;
        if (size > 3) disc(pen, p, size / 2, view);
        else pen.fillRect(x - size / 2, y - size / 2, size, size);
      });
    },
    // Cells of under two pixels are drawn as blocks of two, with the mean density of those in them.
    cells: function (pen, layer, view, width, height) {
      var b = box(gg.corners(layer, layer.at.length >> 1)), size = (b[3] - b[1]) * view.scale, blocks = new Map();
      var block = layer.at.length > 30000 ? 2 : 3, margin = 3 * size + block;
      layer.at.forEach(function (p, row) {
        var x = p[0] * view.scale - view.x, y = p[1] * view.scale - view.y;
        if (x < -margin || y < -margin || x > width + margin || y > height + margin) return;
        if (size < block) {
          var key = (Math.floor(x / block) + 8) * 65536 + Math.floor(y / block) + 8, sum = blocks.get(key) || [0, 0];
          return blocks.set(key, [sum[0] + layer.density[row], sum[1] + 1]);
        }
        pen.fillStyle = pen.strokeStyle = cellColour(layer, layer.density[row]);
        pen.beginPath();
        trace(pen, gg.corners(layer, row), {scale: view.scale, x: -x, y: -y});
        pen.fill();
        pen.lineWidth = 0.7;
        pen.stroke();
      });
      blocks.forEach(function (sum, key) {
        pen.fillStyle = cellColour(layer, sum[0] / sum[1]);
        pen.fillRect((Math.floor(key / 65536) - 8) * block, (key % 65536 - 8) * block, block, block);
      });
    },
    marks: function (pen, layer, view) {
      pen.fillStyle = layer.colour;
      pen.strokeStyle = "#fff";
      gg.arrange(layer, view.scale).forEach(function (own, i) {
        var x = layer.at[i][0] * view.scale - view.x + own.shift, y = layer.at[i][1] * view.scale - view.y;
        pen.lineWidth = own.size / 12;
        pen.beginPath();
        trace(pen, layer.outline, {scale: own.size / 16, x: own.size / 2 - x, y: own.size / 2 - y});
        pen.stroke();
        pen.fill();
      });
    }
  };

  gg.pen = function (canvas, width, height) {
    var ratio = window.devicePixelRatio || 1, pen = canvas.getContext("2d");
    canvas.width = width * ratio;
    canvas.height = height * ratio;
    pen.scale(ratio, ratio);
    pen.lineJoin = "round";
    return pen;
  };
})(geogrid);
