<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="0">
  <renderer-v2 type="graduatedSymbol" symbollevels="0" attr="density_km2">
    <ranges>
      <range lower="2.15784" upper="20.0" label="2.1 – 20" symbol="0" render="true" />
      <range lower="20.0" upper="100.0" label="20 – 100" symbol="1" render="true" />
      <range lower="100.0" upper="500.0" label="100 – 500" symbol="2" render="true" />
      <range lower="500.0" upper="2000.0" label="500 – 2,000" symbol="3" render="true" />
      <range lower="2000.0" upper="11857.96612" label="2,000 – 12,000" symbol="4" render="true" />
    </ranges>
    <symbols>
      <symbol name="0" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="251,214,121,190" type="QString" />
            <Option name="outline_color" value="251,214,121,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="no" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="1" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="247,161,60,190" type="QString" />
            <Option name="outline_color" value="247,161,60,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="no" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="2" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="224,96,58,190" type="QString" />
            <Option name="outline_color" value="224,96,58,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="no" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="3" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="169,46,94,190" type="QString" />
            <Option name="outline_color" value="169,46,94,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="no" type="QString" />
          </Option>
        </layer>
      </symbol>
      <symbol name="4" type="fill" alpha="1">
        <layer class="SimpleFill" enabled="1">
          <Option type="Map">
            <Option name="color" value="85,23,109,190" type="QString" />
            <Option name="outline_color" value="85,23,109,255" type="QString" />
            <Option name="outline_width" value="0.35" type="QString" />
            <Option name="outline_style" value="no" type="QString" />
          </Option>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <layerGeometryType>2</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 616dbcb201911b5e -->
