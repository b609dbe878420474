<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="1">
  <renderer-v2 type="graduatedSymbol" attr="share">
    <ranges>
      <range lower="0.00062714272275771" upper="0.005" symbol="0" label="0.063 – 0.5%" render="true" />
      <range lower="0.005" upper="0.02" symbol="1" label="0.5 – 2%" render="true" />
      <range lower="0.02" upper="0.06" symbol="2" label="2 – 6%" render="true" />
      <range lower="0.06" upper="0.2" symbol="3" label="6 – 20%" render="true" />
      <range lower="0.2" upper="0.6786739682579732" symbol="4" label="20 – 68%" render="true" />
    </ranges>
    <symbols>
      <symbol name="0" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="251,214,121,190" type="QString" />
            <Option name="outline_color" value="251,214,121,255" type="QString" />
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
            <Option name="outline_color" value="247,161,60,255" type="QString" />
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
            <Option name="outline_color" value="224,96,58,255" type="QString" />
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
            <Option name="outline_color" value="169,46,94,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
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
            <Option name="outline_color" value="85,23,109,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
        <layer class="CentroidFill" enabled="1">
          <Option type="Map">
            <Option name="point_on_all_parts" value="0" type="QString" />
          </Option>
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
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: c828a81160515662 -->
