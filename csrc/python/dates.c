/* Reads and builds dates. The limited API leaves out datetime.h, but not the capsule behind it. */
#include "dates.h"

typedef struct {
    PyTypeObject *date, *datetime, *time, *timedelta, *tzinfo;
    PyObject *utc;
    PyObject *(*new_date)(int, int, int, PyTypeObject *);
    void *without_fold[2];
    PyObject *(*new_delta)(int, int, int, int, PyTypeObject *);
    PyObject *(*new_zone)(PyObject *, PyObject *);
    void *from_timestamps[2];
    PyObject *(*new_datetime)(int, int, int, int, int, int, int, PyObject *, int, PyTypeObject *);
    PyObject *(*new_time)(int, int, int, int, PyObject *, int, PyTypeObject *);
} capsule;

/* The objects' layouts, which are used only if samples bear them out. */
typedef struct {
    PyObject ob_base;
    Py_hash_t hash;
    int days, seconds, microseconds;
} delta_object;

typedef struct {
    PyObject ob_base;
    const delta_object *offset;
} zone_object;

/* `fields` has those of a date, or of a clock and its fold, or both. A tzinfo may come next. */
typedef struct {
    PyObject ob_base;
    Py_hash_t hash;
    unsigned char has_tzinfo, fields[];
} dated_object;

enum { DATE_BYTES = 4, CLOCK_BYTES = 7, MOST_DAYS = 106751990, RECENT_ZONES = 61 };

static const capsule *api;
static bool are_readable;

/* ---- Building ---- */

static PyObject *new_delta(int64_t microseconds) {
    pymr_delta delta = pymr_delta_of(microseconds);
    return api->new_delta((int)delta.days, (int)delta.seconds, (int)delta.microseconds, 0,
                          api->timedelta);
}

/* A borrowed reference. Equal nameless zones are shared, as equal strings may be. */
static PyObject *tzinfo_of(int64_t zone) {
    static struct recent_zone {
        int64_t seconds;
        PyObject *object;
    } recents[RECENT_ZONES];
    if (!pymr_is_aware(zone) || pymr_zone_origin(zone))
        return pymr_is_aware(zone) ? pymr_zone_origin(zone) : Py_None;
    int64_t seconds = pymr_zone_seconds(zone);
    struct recent_zone *recent = &recents[(uint64_t)seconds % RECENT_ZONES];
    if (!recent->object || recent->seconds != seconds) {
        PyObject *offset = new_delta(seconds * PYMR_SECOND);
        Py_XDECREF(recent->object);
        *recent = (struct recent_zone){seconds, offset ? api->new_zone(offset, NULL) : NULL};
        Py_XDECREF(offset);
    }
    return recent->object;
}

PyObject *pymr_new_dated(pymr_shape_code code, pymr_dated value) {
    if (code == PYMR_SHAPE_TIMEDELTA)
        return new_delta(value.count);
    if (code == PYMR_SHAPE_DATE) {
        pymr_civil c = pymr_civil_of_days(value.count);
        return api->new_date(c.year, c.month, c.day, api->date);
    }
    PyObject *tzinfo = tzinfo_of(value.zone);
    if (!tzinfo || code == PYMR_SHAPE_TIMEZONE)
        return Py_XNewRef(tzinfo);
    pymr_civil c = pymr_civil_of(value.count);
    int fold = value.zone & 1;
    if (code == PYMR_SHAPE_TIME)
        return api->new_time(c.hour, c.minute, c.second, c.microsecond, tzinfo, fold, api->time);
    return api->new_datetime(c.year, c.month, c.day, c.hour, c.minute, c.second, c.microsecond,
                             tzinfo, fold, api->datetime);
}

/* ---- Reading ---- */

static bool read_delta(const delta_object *delta, int64_t *microseconds) {
    if (delta->days < -MOST_DAYS || delta->days > MOST_DAYS)
        return false;
    *microseconds = delta->days * PYMR_DAY + delta->seconds * PYMR_SECOND + delta->microseconds;
    return true;
}

static bool read_zone(PyObject *tzinfo, int64_t *zone) {
    uintptr_t origin = tzinfo == api->utc ? 0 : (uintptr_t)tzinfo;
    int64_t offset;
    if (Py_TYPE(tzinfo) != Py_TYPE(api->utc) || origin % 16 || origin >> 48)
        return false;
    const delta_object *delta = ((const zone_object *)tzinfo)->offset;
    if (delta->ob_base.ob_type != api->timedelta || delta->microseconds ||
        !read_delta(delta, &offset))
        return false;
    *zone |= pymr_zone(offset / PYMR_SECOND) | (int64_t)(origin >> 4 << PYMR_ZONE_ORIGIN_BIT);
    return true;
}

bool pymr_read_dated(pymr_shape_code code, PyObject *object, pymr_dated *value) {
    PyTypeObject *classes[] = {api->date, api->timedelta, Py_TYPE(api->utc), api->datetime,
                               api->time};
    *value = (pymr_dated){0};
    if (!are_readable || Py_TYPE(object) != classes[code - PYMR_SHAPE_DATE])
        return false;
    if (code == PYMR_SHAPE_TIMEDELTA)
        return read_delta((const delta_object *)object, &value->count);
    if (code == PYMR_SHAPE_TIMEZONE)
        return read_zone(object, &value->zone);
    const dated_object *dated = (const dated_object *)object;
    const unsigned char *at = dated->fields;
    if (code != PYMR_SHAPE_TIME) {
        /* Unpickling checks only the month, so the rest may be anything. */
        int year = at[0] << 8 | at[1];
        value->count = pymr_days_of(year, at[2], at[3]);
        if (!pymr_is_date(year, at[2], at[3]))
            return false;
        at += DATE_BYTES;
    }
    if (code == PYMR_SHAPE_DATE)
        return true;
    int microsecond = at[3] << 16 | at[4] << 8 | at[5];
    value->count =
        value->count * PYMR_DAY + ((at[0] * 60 + at[1]) * 60 + at[2]) * PYMR_SECOND + microsecond;
    value->zone = at[6] & 1;
    const void *tzinfo = (const void *)(((uintptr_t)at + CLOCK_BYTES + 7) / 8 * 8);
    return pymr_is_clock(at[0], at[1], at[2], microsecond) &&
           (!dated->has_tzinfo || read_zone(pymr_pointer(tzinfo), &value->zone));
}

PyObject *pymr_date_words(PyObject *Py_UNUSED(module), PyObject *object) {
    pymr_dated value;
    for (pymr_shape_code code = PYMR_SHAPE_DATE; pymr_is_dated(code); code++)
        if (pymr_read_dated(code, object, &value))
            return Py_BuildValue("LL", (long long)value.count, (long long)value.zone);
    return Py_NewRef(Py_None);
}

int pymr_describe_dates(PyObject *Py_UNUSED(module)) {
    if (!(api = PyCapsule_Import("datetime.datetime_CAPI", 0)))
        return -1;
    are_readable = true;
    for (pymr_shape_code code = PYMR_SHAPE_DATE; pymr_is_dated(code); code++) {
        pymr_dated sample = {code == PYMR_SHAPE_DATE ? 12345 : 45296123456, 0}, found;
        if (code >= PYMR_SHAPE_TIMEZONE)
            sample = code == PYMR_SHAPE_TIMEZONE ? (pymr_dated){0, pymr_zone(0)}
                                                 : (pymr_dated){sample.count, pymr_zone(0) | 1};
        PyObject *object = pymr_new_dated(code, sample);
        if (!object)
            return -1;
        are_readable =
            pymr_read_dated(code, object, &found) && !memcmp(&sample, &found, sizeof found);
        Py_DECREF(object);
    }
    return 0;
}
