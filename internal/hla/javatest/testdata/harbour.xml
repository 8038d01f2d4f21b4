<?xml version="1.0" encoding="UTF-8"?>
<objectModel xmlns="http://standards.ieee.org/IEEE1516-2025">
  <modelIdentification><name>harbour</name><type>FOM</type></modelIdentification>
  <objects>
    <objectClass>
      <name>HLAobjectRoot</name>
      <objectClass>
        <name>Vessel</name>
        <directedInteraction><name>HLAinteractionRoot.Signal</name></directedInteraction>
        <dimensions><dimension>berth</dimension></dimensions>
        <attribute><name>speed</name><transportation>HLAreliable</transportation><order>TimeStamp</order></attribute>
        <attribute><name>fuel</name><transportation>HLAreliable</transportation><order>TimeStamp</order></attribute>
        <objectClass>
          <name>Tug</name>
          <attribute><name>load</name><transportation>HLAreliable</transportation><order>Receive</order></attribute>
        </objectClass>
      </objectClass>
    </objectClass>
  </objects>
  <interactions>
    <interactionClass>
      <name>HLAinteractionRoot</name>
      <interactionClass>
        <name>Signal</name>
        <dimensions><dimension>berth</dimension></dimensions>
        <transportation>HLAreliable</transportation>
        <order>TimeStamp</order>
        <parameter><name>code</name></parameter>
      </interactionClass>
    </interactionClass>
  </interactions>
  <dimensions><dimension><name>berth</name><upperBound>100</upperBound></dimension></dimensions>
  <switches><objectClassRelevanceAdvisory isEnabled="true"/><interactionRelevanceAdvisory isEnabled="true"/></switches>
  <updateRates><updateRate><name>calm</name><rate>2</rate></updateRate></updateRates>
</objectModel>
