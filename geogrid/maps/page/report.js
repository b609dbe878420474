// Choosing a person in the report shows only their section, places, trips and routes.
(function (gg) {
  var scene = Object.values(gg.scenes)[0], choice = document.getElementById("person"), lines;
  var places = scene.main, ids = places.fields[0].values, owners = places.fields[1].values;

  function middle(row) {
    var b = places.boxes[row];
    return [(b[0] + b[2]) / 2, (b[1] + b[3]) / 2];
  }

  function latLng(p) {
    return scene.map.unproject(p, 0);
  }

  function drawTrips() {
    var person = gg.people[choice.value], scale = Math.pow(2, scene.map.getZoom());
    lines.clearLayers();
    (person ? person.trips : []).forEach(function (trip) {
      var a = ids.indexOf(trip[0]), b = ids.indexOf(trip[1]);
      if (a < 0 || b < 0) return;
      var outline = gg.arrow([middle(a), middle(b)], 1 + 6 * trip[2] / person.trips[0][2], scale);
      lines.addLayer(L.polygon(outline.map(latLng), {stroke: false, fillColor: "#22303c", fillOpacity: 0.45, smoothFactor: 0, interactive: false, className: "geogrid-trip"}));
    });
    (person ? person.routes : []).slice().reverse().forEach(function (route) {
      var weight = 1.5 + 6 * route.trips / Math.max(person.routes[0].trips, 10);
      lines.addLayer(L.polyline(route.at, {color: route.colour, weight: weight, opacity: 0.8, interactive: false, className: "geogrid-route"}));
    });
  }

  function choose() {
    var person = gg.people[choice.value];
    document.querySelectorAll("section").forEach(function (section) {
      section.hidden = Boolean(person) && section.dataset.person !== choice.value;
    });
    if (!scene.map) return;
    scene.shown = person && function (row) { return owners[row] === person.id; };
    scene.map.fire("geogrid:choice");
    gg.fit(scene, person && person.bounds || scene.bounds);
    drawTrips();
  }

  choice.onchange = choose;
  if (scene.map) lines = L.layerGroup().addTo(scene.map.on("zoomend", drawTrips));
  if (gg.people.length === 1) choice.value = "0";
  choose();
  document.querySelectorAll("button[data-place]").forEach(function (button) {
    button.disabled = !scene.map;
    button.onclick = function () {
      choice.value = button.closest("section").dataset.person;
      choose();
      var row = ids.indexOf(button.dataset.place);
      if (row >= 0) scene.map.setView(latLng(middle(row)), 16, {animate: false});
      scene.container.scrollIntoView({block: "center"});
    };
  });
})(geogrid);
