// A host sets up a report on an etcher, and the etcher sends an event and an alarm.
S1F13 W <L>.
S1F14 <L [2] <B 0> <L [2] <A "ETCH-9"> <A "1.4.2">>>.

DefineReport: S2F33 W
<L [2]
  <U4 1>                      * DATAID
  <L [1]
    <L [2]
      <U4 100>                * RPTID
      <L [2] <U4 301> <U4 302>>
    >
  >
>.
S2F34 <B 0x00>.

S6F11 W
<L [3]
  <U4 2>
  <U4 4050>
  <L [1] <L [2] <U4 100> <L [2] <A "LOT42"> <F4 21.5>>>>
>.
S6F12 <B 0x00>.

S5F1 W <L [3] <B 0x82> <U4 25> <A "door open">>.
S5F2 <B 0x00>.
