#include "report/report.h"

/* The length of the UTF-8 sequence at `text`, or 0 if it is malformed (RFC 3629, section 4). */
static int sequence_length(const unsigned char *text)
{
    int length = *text < 0x80 ? 1 : *text < 0xc2 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : *text < 0xf5 ? 4 : 0;
    int least = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    int most = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;
    for (int i = 1; i < length; i++, least = 0x80, most = 0xbf)
        if (text[i] < least || text[i] > most)
            return 0;
    return length;
}

void ferry_json_string(FILE *file, const char *text)
{
    fputc('"', file);
    for (const unsigned char *c = (const unsigned char *)text; *c;) {
        int length = sequence_length(c);
        if (!length || *c < ' ' || *c == '"' || *c == '\\')
            fprintf(file, "\\u%04x", length ? *c : 0xfffdU);
        else
            fwrite(c, 1, (size_t)length, file);
        c += length ? length : 1;
    }
    fputc('"', file);
}
