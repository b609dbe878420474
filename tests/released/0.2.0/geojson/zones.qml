<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="1">
  <renderer-v2 type="categorizedSymbol" symbollevels="0" attr="zone_id">
    <categories>
      <category value="0" label="Zone 0" symbol="0" render="true" />
      <category value="1" label="Zone 1" symbol="1" render="true" />
      <category value="2" label="Zone 2" symbol="2" render="true" />
      <category value="3" label="Zone 3" symbol="3" render="true" />
      <category value="4" label="Zone 4" symbol="4" render="true" />
      <category value="5" label="Zone 5" symbol="5" render="true" />
      <category value="6" label="Zone 6" symbol="6" render="true" />
      <category value="7" label="Zone 7" symbol="7" render="true" />
      <category value="8" label="Zone 8" symbol="8" render="true" />
    </categories>
    <symbols>
      <symbol name="0" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="0,158,115,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="240,228,66,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="204,121,167,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="86,180,233,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="4" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="0,158,115,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="5" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="230,159,0,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="6" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="0,114,178,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="7" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="230,159,0,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="8" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="86,180,233,190" type="QString" />
            <Option name="outline_color" value="255,255,255,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="solid" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <labeling type="simple">
    <settings>
      <text-style fieldName="concat(&quot;name&quot; || '\n', concat('Zone ', &quot;zone_id&quot;, '\n', format_number(&quot;population&quot;, 0)))" isExpression="1" fontSize="9" fontWeight="50" fontSizeUnit="Point" textColor="34,48,60,255" textOpacity="1" multilineHeight="1">
        <text-buffer bufferDraw="1" bufferSize="0.8" bufferSizeUnits="MM" bufferColor="255,255,255,255" bufferOpacity="0.85" />
      </text-style>
      <text-format multilineAlign="1" />
      <placement placement="4" dist="2" distUnits="MM" centroidInside="1" />
      <rendering drawLabels="1" obstacle="0" />
    </settings>
  </labeling>
  <layerGeometryType>2</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: a8cb19175fcd1999 -->
