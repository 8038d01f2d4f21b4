<?xml version="1.0" encoding="UTF-8"?>
<!-- Names that Go cannot use as they are, and the encodings and recursions that published models lack. -->
<objectModel xmlns="http://standards.ieee.org/IEEE1516-2010">
  <modelIdentification><name>odd</name></modelIdentification>
  <objects><objectClass><name>HLAobjectRoot</name>
    <objectClass><name>Classes</name><semantics>Two lines,
//go:generate false</semantics>
      <attribute><name>type</name><dataType>HLAfloat32LE</dataType></attribute>
      <attribute><name>id</name><dataType>HLAinteger16LE</dataType></attribute>
      <attribute><name>delete</name><dataType>HLAfloat64LE</dataType></attribute>
      <attribute><name>top-speed</name><dataType>HLAunicodeChar</dataType></attribute>
      <attribute><name>top_speed</name><dataType>HLAASCIIchar</dataType></attribute>
      <attribute><name>setType</name><dataType>Tree</dataType></attribute>
      <attribute><name>3d</name><dataType>Nest</dataType></attribute>
      <attribute><name>速度</name><dataType>Words</dataType></attribute>
      <objectClass><name>Part</name><attribute><name>classes</name><dataType>Tag</dataType></attribute></objectClass>
    </objectClass>
    <objectClass><name>Tree</name><objectClass><name>Part</name></objectClass></objectClass>
  </objectClass></objects>
  <interactions><interactionClass><name>HLAinteractionRoot</name>
    <interactionClass><name>Tree</name>
      <parameter><name>encode</name><dataType>Pair</dataType></parameter>
      <parameter><name>raw</name></parameter>
    </interactionClass>
  </interactionClass></interactions>
  <dataTypes>
    <enumeratedDataTypes><enumeratedData><name>Shape</name><representation>HLAinteger16LE</representation>
      <enumerator><name>leaf</name><value>0</value></enumerator>
      <enumerator><name>Leaf</name><value>-1</value></enumerator>
      <enumerator><name>fork</name><value>2</value></enumerator>
      <enumerator><name>split</name><value>2</value></enumerator>
      <enumerator><name>+</name><value>3</value></enumerator>
    </enumeratedData></enumeratedDataTypes>
    <arrayDataTypes>
      <arrayData><name>Nest</name><dataType>Nest</dataType><cardinality>[0..2]</cardinality><encoding>HLAvariableArray</encoding></arrayData>
      <arrayData><name>Pair</name><dataType>Tree</dataType><cardinality>2</cardinality><encoding>HLAfixedArray</encoding></arrayData>
      <arrayData><name>Tag</name><dataType>HLAunicodeChar</dataType><cardinality>5</cardinality><encoding>HLAfixedArray</encoding></arrayData>
      <arrayData><name>Words</name><dataType>HLAinteger32LE</dataType><cardinality>Dynamic</cardinality><encoding>RPRnullTerminatedArray</encoding></arrayData>
    </arrayDataTypes>
    <variantRecordDataTypes><variantRecordData><name>Tree</name><discriminant>shape</discriminant><dataType>Shape</dataType>
      <alternative><enumerator>leaf</enumerator><name>weight</name><dataType>HLAfloat64BE</dataType></alternative>
      <alternative><enumerator>HLAother</enumerator><name>mark</name><dataType>HLAoctet</dataType></alternative>
      <alternative><enumerator>+</enumerator><name>both</name><dataType>Pair</dataType></alternative>
      <encoding>HLAvariantRecord</encoding>
    </variantRecordData></variantRecordDataTypes>
  </dataTypes>
</objectModel>
