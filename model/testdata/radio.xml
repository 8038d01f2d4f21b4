<?xml version="1.0" encoding="UTF-8"?>
<objectModel xmlns="http://standards.ieee.org/IEEE1516-2025">
  <modelIdentification><name>radio</name></modelIdentification>
  <objects>
    <objectClass>
      <name>HLAobjectRoot</name>
      <objectClass>
        <name>Radio</name>
        <directedInteraction><name>HLAinteractionRoot.Call</name></directedInteraction>
        <semantics>A set that sends and receives.</semantics>
        <attribute>
          <name>Höhe</name>
          <dataType>HLAfloat64BE</dataType>
          <dimensions><dimension>Band</dimension></dimensions>
          <transportation>HLAbestEffort</transportation>
          <order>Receive</order>
        </attribute>
      </objectClass>
    </objectClass>
  </objects>
  <interactions>
    <interactionClass>
      <name>HLAinteractionRoot</name>
      <interactionClass>
        <name>Call</name>
        <dimensions><dimension>Band</dimension></dimensions>
        <transportation>HLAbestEffort</transportation>
        <order>Receive</order>
        <parameter><name>Text</name><dataType>HLAunicodeString</dataType></parameter>
      </interactionClass>
    </interactionClass>
  </interactions>
  <dimensions><dimension><name>Band</name><upperBound>40</upperBound></dimension></dimensions>
  <updateRates><updateRate><name>Slow</name><rate>0.5</rate></updateRate></updateRates>
</objectModel>
