"""The small words that change what a short text says: negations and numbers."""

SHORT_WORDS = 30  # In a text of fewer words, another negation or number makes another text.

# In lower case, and without apostrophes.
NEGATIONS = """not no never none nor neither nobody nothing nowhere without cannot cant dont doesnt didnt isnt arent
    wasnt werent wont wouldnt shouldnt couldnt hasnt havent hadnt mustnt aint
    non ne pas jamais sans aucun aucune rien nicht nichts kein keine keinen keinem keiner nie niemals ohne
    nunca nada sin não nem sem mai senza niet geen nooit inte ikke ej değil tidak bukan không
    не нет ни никогда без δεν όχι لا لم لن ليس לא नहीं 不 没 沒 無 无 非 未 别 な ん ず 안 않 못 없""".split()
NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion
    half twice first second third fourth fifth sixth seventh eighth ninth tenth
    零 一 二 两 三 四 五 六 七 八 九 十 百 千 万""".split()
