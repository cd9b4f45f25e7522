/* Plain spellings for //TRANSLIT: Unicode's decompositions without their accents, and a list of what those miss. */
#include <libunicode.h>

#include "charset/charset.h"

/* Each character is followed by its spelling, in ASCII. */
static const char spellings[] = "¡!¢c£GBP¥JPY¦|©(C)«<<¬!\u00AD-®(R)±+-´'µu·.¸,»>>×x÷/"
                                "ÆAEÐDØOÞTHßssæaeðdøoþthĐDđdĦHħhıiĸqĿLŀlŁLłlŊNŋnŒOEœoeŦTŧtẞSS"
                                "ƀbƁBƂBƃbƇCƈcƉDƊDƋDƌdƐEƑFƒfƓGƕhvƖIƗIƘKƙkƚlƝNƞnƢOIƣoiƤPƥpƫtƬTƭtƮTƲVƳYƴyƵZƶzǤGǥg"
                                "ȡdȤZȥzȴlȵnȶtȷjȸdbȹqpȺAȻCȼcȽLȾTȿsɀzɃBɄUɆEɇeɈJɉjɌRɍrɎYɏyʼ'ˆ^˜~"
                                "\u200B\u2060\u2061\u2062\u2063\uFEFF‐-‒-–-—--―-‘'’'‚,‛'“\"”\"„,,‟\"†+•o‵`‹<›>⁄/⁊&"
                                "₠CE₡C=₢Cr₣Fr.₤L.₧Pts₩KRW₪ILS₫Dong€EUR₯GRD₱PHP₴UAH₸KZT₹INR₺TL₽RUB₾GEL℞Rx™(TM)℮e"
                                "←<-→->↔<->⇐<=⇒=>⇔<=>−-∕/∖\\∗*∣|∥||∶:∼~≃~-≅~=≈~~≡==≤<=≥>=≪<<≫>>⋘<<<⋙>>>─-│|◦o";

enum { FRACTION_SLASH = 0x2044, NEGATION = 0x338 };

static bool add_spelling(nc_buffer *out, uint32_t character) {
    char bytes[4];
    size_t len = nc_encode_char(bytes, character);
    const char *at = memmem(spellings, sizeof spellings, bytes, len);
    if (!at) return false;
    for (at += len; *at && (unsigned char)*at < 0x80; at++) nc_buffer_addc(out, *at);
    return true;
}

static bool is_accent(uint32_t character) { return character >= 0x300 && character < 0x370; }

bool nc_transliterate(nc_buffer *out, uint32_t character) {
    if (is_accent(character) || add_spelling(out, character)) return true;
    uint32_t *parts;
    int count = unicode_normalize(&parts, &character, 1, UNICODE_NFKD, NULL, NULL);
    if (count < 1) return false;
    /* An accent on its own decomposes into a space and that accent. */
    bool is_useful = parts[0] != character && !(count > 1 && parts[0] == ' '), is_fraction = false;
    for (int i = 0; i < count; i++) is_fraction |= parts[i] == FRACTION_SLASH;
    if (is_fraction) nc_buffer_addc(out, ' ');
    if (parts[count - 1] == NEGATION) nc_buffer_addc(out, '!');
    for (int i = 0; i < count; i++)
        if (parts[i] < 0x80 || !(is_accent(parts[i]) || add_spelling(out, parts[i]))) nc_buffer_add_char(out, parts[i]);
    if (is_fraction) nc_buffer_addc(out, ' ');
    free(parts);
    return is_useful;
}
