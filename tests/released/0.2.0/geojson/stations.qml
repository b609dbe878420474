<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="1">
  <renderer-v2 type="singleSymbol" symbollevels="0">
    <symbols>
      <symbol name="0" type="marker" alpha="1">
        <layer class="SimpleMarker" enabled="1">
          <Option type="Map">
            <Option name="name" value="triangle" type="QString" />
            <Option name="color" value="34,48,60,255" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="size" value="3.2" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="concat(&quot;name&quot; || '\n', &quot;zone_id&quot;)" isExpression="1" fontSize="9" fontWeight="50" fontSizeUnit="Point" textColor="34,48,60,255" textOpacity="1" multilineHeight="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.85" />
      </text-style>
      <text-format multilineAlign="1" />
      <placement placement="0" dist="2" distUnits="MM" centroidInside="1" />
      <rendering drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
  <layerGeometryType>0</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 149441ccbc3dfb15 -->
