/*
 * What a simulation may say to its ACM: one statement a line. The grammar knows no model, and
 * reserves no word. After a change, run go generate.
 */

%{
package syntax
%}

%union {
	text     string /* of a word or a string, decoded */
	from, to int    /* where the token lies in the line */
	filter   *Filter
	op       Op
}

/* The lexer begins with one of these two, to choose between a whole line and a filter alone. */
%token tLine tFilter

%token <text> tWord   /* Unit.Ground */
%token <text> tString /* "any text" */
%token <text> tObject /* ground:7 */
%token <text> tNumber /* -1.5e3 */
%token tValues        /* a JSON object, to the end of the line */
%token tNotEqual tAtMost tAtLeast tInvalid

%token <text> tAdvance tAnd tAt tBetween tBox tCircle tCreate tDelete tEnd tFalse tIgnore tIn
%token <text> tInteraction tInterest tJoin tKeep tLock tLocks tLookahead tNext tNot tObserver tOr
%token <text> tPoll tPolygon tPublish tRefresh tRegister tResign tSave tSaved tSaves tStart
%token <text> tSubscribe tSync tTrue tUnlock tUnlocked tUnpublish tUnsubscribe tUpdate tVerify
%token <text> tWhere tWithin

%type <text> name class field word
%type <filter> filter conjunction negation test path
%type <op> comparison shape

%%

input:
	tLine
|	tLine statement
|	tFilter filter { p(yylex).filter = $2 }

statement:
	tJoin name tLookahead time           { s(yylex).is(Join, $2) }
|	tJoin name tLookahead time tSaves    { s(yylex).is(Join, $2).Saves = true }
|	tJoin name tObserver                 { s(yylex).is(Join, $2).Observer = true }
|	tStart                               { s(yylex).is(Start, "") }
|	tResign                              { s(yylex).is(Resign, "") }
|	tResign tKeep                        { s(yylex).is(Resign, "").Keep = true }

|	tPublish class optionalAttributes    { s(yylex).is(Publish, $2) }
|	tPublish tInteraction name           { s(yylex).is(PublishInteraction, $3) }
|	tUnpublish class                     { s(yylex).is(Unpublish, $2) }
|	tUnpublish tInteraction name         { s(yylex).is(UnpublishInteraction, $3) }
|	tSubscribe class create interest where { s(yylex).is(Subscribe, $2) }
|	tSubscribe tInteraction name         { s(yylex).is(SubscribeInteraction, $3) }
|	tIgnore tInteraction name            { s(yylex).is(IgnoreInteraction, $3) }
|	tUnsubscribe class                   { s(yylex).is(Unsubscribe, $2) }
|	tUnsubscribe tInteraction name       { s(yylex).is(UnsubscribeInteraction, $3) }

|	tRegister number class unlocked      { s(yylex).is(Register, $3) }
|	tUpdate object stamp tValues         { s(yylex).is(Update, "") }
|	tInteraction name stamp tValues      { s(yylex).is(Interaction, $2) }
|	tDelete object stamp                 { s(yylex).is(Delete, "") }
|	tRefresh tObject optionalAttributes stamp { s(yylex).is(Refresh, "") }
|	tRefresh class optionalAttributes stamp   { p(yylex).refreshNamed($2) }

|	tLock object attributes stamp        { s(yylex).is(Lock, "") }
|	tUnlock object attributes stamp      { s(yylex).is(Unlock, "") }
|	tLocks object                        { s(yylex).is(Locks, "") }
|	tVerify                              { s(yylex).is(Verify, "") }

|	tAdvance time                        { s(yylex).is(Advance, "") }
|	tNext time                           { s(yylex).is(Next, "") }
|	tPoll                                { s(yylex).is(Poll, "").Time = 0 }
|	tPoll time                           { s(yylex).is(Poll, "") }
|	tSync name                           { s(yylex).is(Sync, $2) }

|	tSave name tAt time                  { s(yylex).is(Save, $2) }
|	tSaved tValues                       { s(yylex).is(Saved, "") }

create:
	/* empty */
|	tCreate anyAttributes   { s(yylex).Create = s(yylex).takeAttributes() }

interest:
	/* empty */
|	tInterest anyAttributes { s(yylex).Interest = s(yylex).takeAttributes() }

where:
	/* empty */
|	tWhere { p(yylex).inFilter = true } filter { s(yylex).Where = string(p(yylex).rest($<to>1)) }

unlocked:
	/* empty */
|	tUnlocked anyAttributes

stamp:
	/* empty */
|	tAt time

time:
	tNumber { p(yylex).setTime($<from>1, $<to>1) }
|	tEnd    { p(yylex).setTime($<from>1, $<to>1) }

number:
	tNumber { p(yylex).setNumber($<from>1, $<to>1) }

object:
	tObject
|	tString { p(yylex).setQuotedObject($1) }

optionalAttributes:
	/* empty */
|	attributes

anyAttributes:
	'(' ')'
|	attributes

attributes:
	'(' names ')'

names:
	name           { s(yylex).addAttribute($1) }
|	names ',' name { s(yylex).addAttribute($3) }

filter:
	conjunction
|	filter tOr conjunction    { $$ = combine(Or, $1, $3) }

conjunction:
	negation
|	conjunction tAnd negation { $$ = combine(And, $1, $3) }

negation:
	test
|	tNot deeper negation      { $$ = &Filter{Op: Not, Terms: []*Filter{$3}}; p(yylex).depth-- }
|	'(' deeper filter ')'     { $$ = $3; p(yylex).depth-- }

deeper:
	/* empty */               { p(yylex).deeper() }

test:
	path comparison literal            { $$ = p(yylex).test($1, $2) }
|	path tBetween literal tAnd literal { $$ = p(yylex).test($1, Between) }
|	path tIn '(' literals ')'          { $$ = p(yylex).test($1, In) }
|	path tWithin shape '(' numbers ')' { $$ = p(yylex).test($1, $3) }

comparison:
	'='       { $$ = Equal }
|	tNotEqual { $$ = NotEqual }
|	'<'       { $$ = Less }
|	tAtMost   { $$ = AtMost }
|	'>'       { $$ = Greater }
|	tAtLeast  { $$ = AtLeast }

shape:
	tBox     { $$ = Box }
|	tCircle  { $$ = Circle }
|	tPolygon { $$ = Polygon }

path:
	field         { $$ = p(yylex).extend(&Filter{}, $1, $<from>1) }
|	path '.' name { $$ = p(yylex).extend($1, $3, $<from>3) }

literals:
	literal
|	literals ',' literal

literal:
	numeral
|	tString { p(yylex).addLiteral($<from>1, $<to>1) }
|	tTrue   { p(yylex).addLiteral($<from>1, $<to>1) }
|	tFalse  { p(yylex).addLiteral($<from>1, $<to>1) }

numbers:
	numeral
|	numbers ',' numeral

numeral:
	tNumber { p(yylex).addLiteral($<from>1, $<to>1) }

/* Two words would be ambiguous in one place each, and are quoted there. */
name:  word | tInteraction | tNot
class: word | tNot
field: word | tInteraction

word:
	tWord | tString
|	tAdvance | tAnd | tAt | tBetween | tBox | tCircle | tCreate | tDelete | tEnd | tFalse | tIgnore
|	tIn | tInterest | tJoin | tKeep | tLock | tLocks | tLookahead | tNext | tObserver | tOr | tPoll
|	tPolygon | tPublish | tRefresh | tRegister | tResign | tSave | tSaved | tSaves | tStart
|	tSubscribe | tSync | tTrue | tUnlock | tUnlocked | tUnpublish | tUnsubscribe | tUpdate | tVerify
|	tWhere | tWithin

%%
