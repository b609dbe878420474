<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="1">
  <renderer-v2 type="categorizedSymbol" symbollevels="0" attr="role">
    <categories>
      <category value="home" label="Home" symbol="0" render="true" />
      <category value="work" label="Work" symbol="1" render="true" />
      <category value="other" label="Other" symbol="2" render="true" />
    </categories>
    <symbols>
      <symbol name="0" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="213,94,0,190" type="QString" />
            <Option name="outline_color" value="213,94,0,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <symbol name="@0@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="213,94,0,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="3.2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="0,114,178,190" type="QString" />
            <Option name="outline_color" value="0,114,178,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <symbol name="@1@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="0,114,178,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="3.2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="127,127,127,190" type="QString" />
            <Option name="outline_color" value="127,127,127,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <symbol name="@2@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="127,127,127,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="if(&quot;role&quot; = 'other', NULL, title(&quot;role&quot;))" isExpression="1" fontSize="9" fontWeight="50" fontSizeUnit="Point" textColor="34,48,60,255" textOpacity="1" multilineHeight="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.85" />
      </text-style>
      <text-format multilineAlign="1" />
      <placement placement="0" dist="2" distUnits="MM" centroidInside="1" />
      <rendering drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
  <layerGeometryType>2</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 4869eb768a9fa4b3 -->
