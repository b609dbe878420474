<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="1">
  <renderer-v2 type="graduatedSymbol" symbollevels="0" attr="density_km2">
    <ranges>
      <range lower="19.125164410281002" upper="100.0" label="19 – 100" symbol="0" render="true" />
      <range lower="100.0" upper="400.0" label="100 – 400" symbol="1" render="true" />
      <range lower="400.0" upper="1000.0" label="400 – 1,000" symbol="2" render="true" />
      <range lower="1000.0" upper="5000.0" label="1,000 – 5,000" symbol="3" render="true" />
      <range lower="5000.0" upper="17391.533580420997" label="5,000 – 18,000" symbol="4" render="true" />
    </ranges>
    <symbols>
      <symbol name="0" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="251,214,121,190" type="QString" />
            <Option name="outline_color" value="34,48,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="enabled" type="Map">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="coalesce(try(&quot;region_id&quot;), 0) &lt; 100" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
          <symbol name="@0@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="251,214,121,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="247,161,60,190" type="QString" />
            <Option name="outline_color" value="34,48,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="enabled" type="Map">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="coalesce(try(&quot;region_id&quot;), 0) &lt; 100" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
          <symbol name="@1@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="247,161,60,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="224,96,58,190" type="QString" />
            <Option name="outline_color" value="34,48,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="enabled" type="Map">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="coalesce(try(&quot;region_id&quot;), 0) &lt; 100" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
          <symbol name="@2@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="224,96,58,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="3" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="169,46,94,190" type="QString" />
            <Option name="outline_color" value="34,48,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="enabled" type="Map">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="coalesce(try(&quot;region_id&quot;), 0) &lt; 100" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
          <symbol name="@3@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="169,46,94,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="3.2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="4" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="85,23,109,190" type="QString" />
            <Option name="outline_color" value="34,48,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
          <data_defined_properties>
            <Option type="Map">
              <Option name="properties" type="Map">
                <Option name="enabled" type="Map">
                  <Option name="active" type="bool" value="true" />
                  <Option name="expression" type="QString" value="coalesce(try(&quot;region_id&quot;), 0) &lt; 100" />
                  <Option name="type" type="int" value="3" />
                </Option>
              </Option>
            </Option>
          </data_defined_properties>
          <symbol name="@4@1" type="marker">
            <layer class="SimpleMarker" enabled="1">
              <Option type="Map">
                <Option name="name" value="circle" type="QString" />
                <Option name="color" value="85,23,109,255" type="QString" />
                <Option name="outline_color" value="255,255,255,255" type="QString" />
                <Option name="size" value="3.2" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="&quot;region_id&quot;" isExpression="1" fontSize="9" fontWeight="50" fontSizeUnit="Point" textColor="34,48,60,255" textOpacity="1" multilineHeight="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.85" />
      </text-style>
      <text-format multilineAlign="1" />
      <placement placement="0" dist="2" distUnits="MM" centroidInside="1" />
      <rendering drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
  <layerGeometryType>2</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 998c7a8fcb173a21 -->
