<qgis version="3.22.0" styleCategories="Symbology|Labeling" labelsEnabled="0">
  <renderer-v2 type="graduatedSymbol" symbollevels="1" attr="trips">
    <ranges>
      <range lower="0.999" upper="2.0" label="1 – 2" symbol="0" render="true" />
      <range lower="2.0" upper="3.0" label="2 – 3" symbol="1" render="true" />
      <range lower="3.0" upper="6.0" label="3 – 6" symbol="2" render="true" />
      <range lower="6.0" upper="10.0" label="6 – 10" symbol="3" render="true" />
      <range lower="10.0" upper="20.019999999999996" label="10 – 20" symbol="4" render="true" />
    </ranges>
    <symbols>
      <symbol name="0" type="line" alpha="1">
        <layer class="ArrowLine" enabled="1" pass="0">
          <Option type="Map">
            <Option name="arrow_type" value="2" type="QString" />
            <Option name="is_curved" value="0" type="QString" />
            <Option name="is_repeated" value="0" type="QString" />
            <Option name="arrow_width" value="0.70" type="QString" />
            <Option name="arrow_start_width" value="0.70" type="QString" />
            <Option name="offset" value="0.20" type="QString" />
            <Option name="head_length" value="3.20" type="QString" />
            <Option name="head_thickness" value="1.35" type="QString" />
          </Option>
          <symbol name="@0@0" type="fill">
            <layer class="SimpleFill" enabled="1">
              <Option type="Map">
                <Option name="color" value="251,214,121,255" type="QString" />
                <Option name="outline_style" value="no" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="1" type="line" alpha="1">
        <layer class="ArrowLine" enabled="1" pass="1">
          <Option type="Map">
            <Option name="arrow_type" value="2" type="QString" />
            <Option name="is_curved" value="0" type="QString" />
            <Option name="is_repeated" value="0" type="QString" />
            <Option name="arrow_width" value="1.12" type="QString" />
            <Option name="arrow_start_width" value="1.12" type="QString" />
            <Option name="offset" value="0.20" type="QString" />
            <Option name="head_length" value="3.62" type="QString" />
            <Option name="head_thickness" value="1.56" type="QString" />
          </Option>
          <symbol name="@1@0" type="fill">
            <layer class="SimpleFill" enabled="1">
              <Option type="Map">
                <Option name="color" value="247,161,60,255" type="QString" />
                <Option name="outline_style" value="no" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="2" type="line" alpha="1">
        <layer class="ArrowLine" enabled="1" pass="2">
          <Option type="Map">
            <Option name="arrow_type" value="2" type="QString" />
            <Option name="is_curved" value="0" type="QString" />
            <Option name="is_repeated" value="0" type="QString" />
            <Option name="arrow_width" value="1.79" type="QString" />
            <Option name="arrow_start_width" value="1.79" type="QString" />
            <Option name="offset" value="0.20" type="QString" />
            <Option name="head_length" value="4.29" type="QString" />
            <Option name="head_thickness" value="1.90" type="QString" />
          </Option>
          <symbol name="@2@0" type="fill">
            <layer class="SimpleFill" enabled="1">
              <Option type="Map">
                <Option name="color" value="224,96,58,255" type="QString" />
                <Option name="outline_style" value="no" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="3" type="line" alpha="1">
        <layer class="ArrowLine" enabled="1" pass="3">
          <Option type="Map">
            <Option name="arrow_type" value="2" type="QString" />
            <Option name="is_curved" value="0" type="QString" />
            <Option name="is_repeated" value="0" type="QString" />
            <Option name="arrow_width" value="2.87" type="QString" />
            <Option name="arrow_start_width" value="2.87" type="QString" />
            <Option name="offset" value="0.20" type="QString" />
            <Option name="head_length" value="5.37" type="QString" />
            <Option name="head_thickness" value="2.43" type="QString" />
          </Option>
          <symbol name="@3@0" type="fill">
            <layer class="SimpleFill" enabled="1">
              <Option type="Map">
                <Option name="color" value="169,46,94,255" type="QString" />
                <Option name="outline_style" value="no" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
      <symbol name="4" type="line" alpha="1">
        <layer class="ArrowLine" enabled="1" pass="4">
          <Option type="Map">
            <Option name="arrow_type" value="2" type="QString" />
            <Option name="is_curved" value="0" type="QString" />
            <Option name="is_repeated" value="0" type="QString" />
            <Option name="arrow_width" value="4.59" type="QString" />
            <Option name="arrow_start_width" value="4.59" type="QString" />
            <Option name="offset" value="0.20" type="QString" />
            <Option name="head_length" value="7.09" type="QString" />
            <Option name="head_thickness" value="3.29" type="QString" />
          </Option>
          <symbol name="@4@0" type="fill">
            <layer class="SimpleFill" enabled="1">
              <Option type="Map">
                <Option name="color" value="85,23,109,255" type="QString" />
                <Option name="outline_style" value="no" type="QString" />
              </Option>
            </layer>
          </symbol>
        </layer>
      </symbol>
    </symbols>
  </renderer-v2>
  <layerGeometryType>1</layerGeometryType>
</qgis>
<!-- Made by geogrid, which replaces this style only while it is unchanged: 68a9f575455659ce -->
