<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="0">
  <renderer-v2 type="singleSymbol" symbollevels="0">
    <symbols>
      <symbol name="0" type="marker" alpha="1">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" value="circle" type="QString" />
            <Option name="color" value="0,114,178,255" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="size" value="3.2" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <layerGeometryType>0</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 89d2ac3dd73269c8 -->
